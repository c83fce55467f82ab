// The CUDA back end.
#pragma once

#include <memory>

#include "core/executor.hpp"
#include "cuda/gpu.hpp"
#include "pixfuse/pipeline.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::cuda {

/// Compiles the kernels and uploads their tables. The executor takes memory of this GPU.
std::unique_ptr<Executor> prepare(const Graph& graph, Gpu& gpu);

/// Fills in `kernels` and `passes`. Needs no GPU: a plan is the same for all of them.
Explanation explain(const Graph& graph);

}  // namespace pixfuse::cuda
