// The launches that use no tiles: windows that fit none, and summaries.
#pragma once

#include <vector>

#include "cuda/launch.hpp"

namespace pixfuse::cuda {

std::vector<Launch> window_launches(const Graph& graph, NodeId id, Buffers& buffers);
int window_launch_count(const Primitive& window);

Launch summary_launch(const Graph& graph, NodeId id, Buffers& buffers);

}  // namespace pixfuse::cuda
