// A box on the GPU that has no pixel gives zeros. The steps after a `Fit` would make something else
// of zeros, so its results are cleared.
#pragma once

#include "cuda/launch.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::cuda {

/// Whether a call of the graph may have boxes on the GPU.
inline bool may_have_gpu_boxes(const Graph& graph) {
  return graph.fit() != nullptr && graph.fit()->has_one_size;
}

/// The first statement of a kernel that makes all the results. A block of such a box does no more.
void write_clearing(KernelWriter& kernel, const Graph& graph, const std::string& block);

/// For any other plan: a launch that comes last.
Launch clearing_launch(const Graph& graph, const Result& result, Buffers& buffers);

}  // namespace pixfuse::cuda
