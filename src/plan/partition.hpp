// Groups a graph's nodes into passes over memory.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "primitives/graph.hpp"

namespace pixfuse::plan {

/// The nodes that one pass computes, with no image in memory between them. It ends in a store, a
/// reduction or both; or else it is a `Summary` alone, which reads no image.
struct Group {
  /// What is in memory already: inputs, and what earlier groups stored, reduced or summarised.
  std::vector<NodeId> reads;
  std::vector<NodeId> nodes;  ///< In the graph's order. Empty for a copy.
  std::optional<NodeId> stores;
  std::optional<NodeId> reduces;

  [[nodiscard]] bool reads_node(NodeId id) const;
};

/// Whether a back end can, and should, run a group as one pass. It is asked before each group of
/// two or more nodes is formed. It must be able to run any node alone.
using CanFuse = std::function<bool(const Group&)>;

/// In an order in which they can run. Nodes that lead nowhere are left out, and a cheap point may
/// be in several groups.
std::vector<Group> partition(const Graph& graph, const CanFuse& can_fuse);

/// Joins neighbouring groups that only reduce the same images, for a back end whose passes can end
/// in several reductions. `reduces` is then the last of them.
std::vector<Group> share_reads(const Graph& graph, std::vector<Group> groups,
                               const CanFuse& can_fuse);

/// A line for each read, node and store, for `explain`.
std::vector<std::string> describe(const Graph& graph, const Group& group);

}  // namespace pixfuse::plan
