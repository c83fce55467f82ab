// The launches that use no tiles: summaries, and each node that no stage can do.
#pragma once

#include <vector>

#include "cuda/launch.hpp"

namespace pixfuse::cuda {

Launch summary_launch(const Graph& graph, NodeId id, Buffers& buffers);

std::vector<Launch> untiled_launches(const Graph& graph, NodeId id, Buffers& buffers);

/// For `explain`.
struct UntiledWay {
  int kernels;
  const char* reason;
};
UntiledWay untiled_way(const Node& node);

// What those two choose among.
std::vector<Launch> window_launches(const Graph& graph, NodeId id, Buffers& buffers);
int window_launch_count(const Primitive& window);
Launch histogram_launch(const Graph& graph, NodeId id, Buffers& buffers);

}  // namespace pixfuse::cuda
