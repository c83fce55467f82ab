// Groups a graph's nodes into passes over memory.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "primitives/graph.hpp"

namespace pixfuse::plan {

/// The nodes that one pass computes, with no image in memory between them. It ends in stores,
/// reductions or both; or else it is a `Summary` alone, which reads no image.
struct Group {
  /// What is in memory already: inputs, and what earlier groups stored, reduced or summarised.
  std::vector<NodeId> reads;
  std::vector<NodeId> nodes;  ///< In the graph's order. Empty for a copy.
  std::vector<NodeId> stores;
  std::vector<NodeId> reduces;

  [[nodiscard]] bool reads_node(NodeId id) const;
  [[nodiscard]] bool computes_node(NodeId id) const;
  [[nodiscard]] bool stores_node(NodeId id) const;
  [[nodiscard]] bool is_summary() const { return stores.empty() && reduces.empty(); }
  /// The stores, and then the reductions.
  [[nodiscard]] std::vector<NodeId> ends() const;
};

/// Whether a back end can, and should, run a group as one pass. It is asked before each group of
/// two or more nodes is formed. It must be able to run any node alone.
using CanFuse = std::function<bool(const Group&)>;

/// In an order in which they can run. Nodes that lead nowhere are left out, and a cheap point may
/// be in several groups. Each group has at most one store and one reduction.
std::vector<Group> partition(const Graph& graph, const CanFuse& can_fuse);

/// A line for each read, node and store, for `explain`.
std::vector<std::string> describe(const Graph& graph, const Group& group);

}  // namespace pixfuse::plan
