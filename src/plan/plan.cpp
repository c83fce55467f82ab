#include "plan/plan.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "plan/structure.hpp"

namespace pixfuse::plan {
namespace {

Pass empty_pass(const Format& input) { return {input, Addressing(input), {}, input}; }

bool only_points(const Pass& pass) {
  return pass.leading_points() == static_cast<int>(pass.operations.size());
}

bool adds_only_mask_values(const Border& border) {
  return border.rule != BorderRule::constant ||
         std::all_of(border.fill.begin(), border.fill.end(),
                     [](double value) { return value == 0 || value == 255; });
}

bool gives_mask(const Primitive& primitive, bool input_is_mask) {
  if (const auto* rank = std::get_if<Rank>(&primitive)) {
    return input_is_mask && adds_only_mask_values(rank->border);
  }
  if (const auto* remap = std::get_if<Remap>(&primitive)) {
    return input_is_mask && adds_only_mask_values(remap->border);
  }
  return std::holds_alternative<Compare>(primitive);
}

/// A remap or a wrapping window reads far from the pixel that it gives, so it can read stored
/// pixels and points of them, but not the result of a window in the same pass.
bool can_follow(const Pass& pass, const Primitive& primitive) {
  const auto border = padding(primitive);
  const bool reads_far =
      std::holds_alternative<Remap>(primitive) || (border && border->rule == BorderRule::wrap);
  return !reads_far || only_points(pass);
}

Pass extended(Pass pass, const Node& node, bool input_is_mask) {
  if (const auto* remap = std::get_if<Remap>(&node.primitive)) {
    pass.addressing.fold(*remap);
    for (Operation& point : pass.operations) {
      point.input.width = point.output.width = node.format.width;
      point.input.height = point.output.height = node.format.height;
    }
  } else {
    if (is_point(node.primitive) && only_points(pass)) pass.addressing.carry_fills(node.primitive);
    const auto* linear = std::get_if<Linear>(&node.primitive);
    pass.operations.push_back({linear != nullptr ? simplify(*linear) : node.primitive, pass.output,
                               node.format, input_is_mask});
  }
  pass.output = node.format;
  return pass;
}

}  // namespace

int Pass::leading_points() const {
  const auto first = std::find_if(operations.begin(), operations.end(),
                                  [](const Operation& each) { return !is_point(each.primitive); });
  return static_cast<int>(first - operations.begin());
}

bool Pass::reduces() const {
  return !operations.empty() && std::holds_alternative<Reduce>(operations.back().primitive);
}

Plan make_plan(const Graph& graph, const Fusible& fusible) {
  Plan plan{empty_pass(graph.input())};
  bool mask = false;
  for (std::size_t id = 1; id < graph.nodes().size(); ++id) {
    const Node& node = graph.nodes()[id];
    if (node.as<Summary>() != nullptr) continue;
    expect(node.inputs == std::vector{static_cast<NodeId>(id) - 1}, "a chain of primitives");

    bool joined = false;
    if (can_follow(plan.back(), node.primitive)) {
      Pass longer = extended(plan.back(), node, mask);
      joined = id == 1 || fusible(longer);
      if (joined) plan.back() = std::move(longer);
    }
    if (!joined) plan.push_back(extended(empty_pass(plan.back().output), node, mask));
    mask = gives_mask(node.primitive, mask);
  }
  return plan;
}

std::vector<std::string> describe(const Pass& pass) {
  std::vector<std::string> lines{concat("read ", to_string(pass.input))};
  for (int i = 0; i < pass.addressing.map_count(); ++i) {
    lines.push_back(concat(pixfuse::describe(pass.addressing.map(i)), ", folded into the read"));
  }
  for (const Operation& operation : pass.operations) {
    lines.push_back(pixfuse::describe(operation.primitive));
  }
  if (!pass.reduces()) lines.push_back(concat("store ", to_string(pass.output)));
  return lines;
}

}  // namespace pixfuse::plan
