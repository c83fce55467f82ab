#include "plan/masks.hpp"

#include <algorithm>

#include "core/overloaded.hpp"

namespace pixfuse::plan {
namespace {

bool adds_only_mask_values(const Border& border) {
  return border.rule != BorderRule::constant ||
         std::ranges::all_of(border.fill, [](double value) { return value == 0 || value == 255; });
}

bool gives_mask(const Node& node, bool inputs_are_masks) {
  return std::visit(
      Overloaded{
          [](const Compare&) { return true; },
          [](const LocalThreshold&) { return true; },
          [&](const Pick&) { return inputs_are_masks; },
          [&](const Formula& formula) {
            const auto* combine = std::get_if<scalar::Combine>(&formula.rule);
            return combine != nullptr && combine->operation == scalar::Combine::Operation::exceeds;
          },
          [&](const Rank& rank) { return inputs_are_masks && adds_only_mask_values(rank.border); },
          [&](const Remap& remap) {
            return inputs_are_masks && adds_only_mask_values(remap.border);
          },
          [](const auto&) { return false; },
      },
      node.primitive);
}

}  // namespace

std::vector<bool> find_masks(const Graph& graph) {
  std::vector<bool> masks;
  for (const Node& node : graph.nodes()) {
    const bool inputs_are_masks =
        std::ranges::all_of(node.inputs, [&](NodeId id) -> bool { return masks[id]; });
    masks.push_back(node.format.type == Type::u8 && gives_mask(node, inputs_are_masks));
  }
  return masks;
}

}  // namespace pixfuse::plan
