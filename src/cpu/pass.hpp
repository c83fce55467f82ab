// A group of nodes, seen as rows that flow from memory to sinks.
#pragma once

#include <map>
#include <optional>

#include "cpu/region.hpp"
#include "plan/partition.hpp"

namespace pixfuse::cpu {

/// What a pass needs of one node. Sizes are in that node's own pixels.
struct Demand {
  double width = 0;  ///< For the whole pass, which after a crop is less than the image.
  double height = 0;
  double halo_columns = 0;  ///< How many more a strip needs than its share.
  double halo_rows = 0;
};

class Pass {
 public:
  /// The graph must outlive the pass. The group must store or reduce. A sideways pass takes
  /// the transposed graph.
  Pass(const Graph& graph, plan::Group group, Orientation orientation = Orientation::upright);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const plan::Group& group() const { return group_; }
  [[nodiscard]] Orientation orientation() const { return orientation_; }
  /// An image that is stored or measured, and so cut into strips. All those have one size.
  [[nodiscard]] const Format& format() const {
    return graph_[(group_.reduces.empty() ? group_.stores : group_.reduces).back()].format;
  }

  /// For each image that is read or computed, and for each reduction.
  [[nodiscard]] const std::map<NodeId, Demand>& demands() const { return demands_; }

  /// How many stages and sinks take a node's rows.
  [[nodiscard]] int takers(NodeId id) const;

  /// Whether a node can give its rows in any order, as memory can, and points and remaps of it.
  [[nodiscard]] bool gives_any_row(NodeId id) const;

  /// For a node with several takers, how many rows they may drift apart before their branches meet
  /// again. Nothing if geometry on a branch could take them any distance.
  [[nodiscard]] std::optional<Index> drift(NodeId id) const;

  /// Whether the nodes can run as one pass, and that saves more than neighbouring strips would
  /// spend on computing the same pixels.
  [[nodiscard]] bool is_worth_fusing() const;

  /// Whether a packed frame can go through it as one long row: all it does is store or add up
  /// points of interleaved images.
  [[nodiscard]] bool runs_as_one_row() const;

 private:
  [[nodiscard]] bool can_follow_inputs(NodeId id) const;

  const Graph& graph_;
  plan::Group group_;
  Orientation orientation_;
  std::map<NodeId, Demand> demands_;
};

/// Whether a node is a window that reads from the far side of the image.
bool wraps(const Node& node);

}  // namespace pixfuse::cpu
