#pragma once

#include <any>
#include <map>
#include <vector>

#include "cpu/pass.hpp"
#include "cpu/stages/sink.hpp"

namespace pixfuse::cpu {

/// `Operation::shared`, by node.
using SharedTables = std::map<NodeId, std::any>;

/// A result that is a copy of the input has the place after those of the nodes.
inline NodeId place_to_store(const Graph& graph, NodeId id) {
  return graph[id].inputs.empty() ? static_cast<NodeId>(graph.nodes().size()) : id;
}

/// All the stages of a pass, for one thread.
class Chain {
 public:
  Chain(const Pass& pass, const Kernels& kernels, SharedTables& tables);

  /// Does one strip.
  void run(const Frame& frame, const Region& region);
  /// Must follow the last.
  void finish();

 private:
  std::vector<SinkPtr> sinks_;
  ComingRows coming_;
};

}  // namespace pixfuse::cpu
