#include "plan/patterns.hpp"

#include <algorithm>

#include "primitives/idioms.hpp"

namespace pixfuse::plan {
namespace {

/// The node that takes this linear window's result, if the group computes it for that alone.
std::optional<NodeId> sole_consumer(const Graph& graph, const Group& group, NodeId window) {
  if (graph[window].as<Linear>() == nullptr || group.reads_node(window) ||
      group.stores_node(window))
    return std::nullopt;
  std::optional<NodeId> found;
  for (const NodeId id : group.nodes) {
    const auto uses = std::ranges::count(graph[id].inputs, window);
    if (uses > (found ? 0 : 1)) return std::nullopt;
    if (uses == 1) found = id;
  }
  return found;
}

}  // namespace

std::optional<Gradient> gradient_from(const Graph& graph, const Group& group, NodeId window) {
  const std::optional<NodeId> joined = sole_consumer(graph, group, window);
  if (!joined) return std::nullopt;
  const auto combination = as_combination(graph[*joined].as<PixelProgram>());
  if (!combination || combination->operation != Combination::Operation::magnitude ||
      combination->constant || graph[*joined].inputs.size() != 2) {
    return std::nullopt;
  }
  const NodeId other = graph[*joined].inputs.back();
  if (other <= window || graph[other].inputs != graph[window].inputs ||
      sole_consumer(graph, group, other) != joined) {
    return std::nullopt;
  }
  return Gradient{window, other, *joined};
}

std::optional<NodeId> comparison_with(const Graph& graph, const Group& group, NodeId window) {
  const std::optional<NodeId> point = sole_consumer(graph, group, window);
  const bool compares = point && graph[*point].is_point() &&
                        graph[*point].inputs == std::vector{graph[window].inputs.front(), window};
  return compares ? point : std::nullopt;
}

}  // namespace pixfuse::plan
