#include "plan/masks.hpp"

#include <algorithm>

namespace pixfuse::plan {
namespace {

bool adds_only_mask_values(const Border& border) {
  return border.rule != BorderRule::constant ||
         std::ranges::all_of(border.fill, [](double value) { return value == 0 || value == 255; });
}

bool gives_mask(const Node& node, bool inputs_are_masks) {
  if (node.traits.effect == Effect::compared) return true;
  if (const auto* rank = node.as<Rank>())
    return inputs_are_masks && adds_only_mask_values(rank->border);
  if (const auto* remap = node.as<Remap>())
    return inputs_are_masks && adds_only_mask_values(remap->border);
  return inputs_are_masks && node.as<Pick>() != nullptr;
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
