// Small parts of a graph that a back end can compute as one, found by following its edges.
#pragma once

#include <optional>

#include "plan/partition.hpp"

namespace pixfuse::plan {

/// Two linear windows of one image, and the magnitude of the two, as in `sobel`.
struct Gradient {
  NodeId across;
  NodeId down;
  NodeId magnitude;
};

/// The one that starts with that node, if nothing else in the group needs either window.
std::optional<Gradient> gradient_from(const Graph& graph, const Group& group, NodeId window);

/// The point that takes a linear window's input and its result, in that order, as in `adaptive`,
/// if nothing else in the group needs that result.
std::optional<NodeId> comparison_with(const Graph& graph, const Group& group, NodeId window);

}  // namespace pixfuse::plan
