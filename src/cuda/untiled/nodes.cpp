#include "cuda/untiled.hpp"

namespace pixfuse::cuda {

std::vector<Launch> untiled_launches(const Graph& graph, NodeId id, Buffers& buffers) {
  if (graph[id].as<Reduce>() != nullptr) return {histogram_launch(graph, id, buffers)};
  return window_launches(graph, id, buffers);
}

UntiledWay untiled_way(const Node& node) {
  if (node.as<Reduce>() != nullptr) return {1, "the bins need all of a block's shared memory"};
  return {window_launch_count(node.primitive), "the window fits no tile"};
}

}  // namespace pixfuse::cuda
