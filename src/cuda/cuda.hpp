// The CUDA back end.
#pragma once

#include <memory>
#include <vector>

#include "core/executor.hpp"
#include "cuda/gpu.hpp"
#include "cuda/launch.hpp"
#include "cuda/layout.hpp"
#include "pixfuse/pipeline.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::cuda {

/// Each reads the result of the one before. Needs no GPU: a plan is the same for all of them.
std::vector<Launch> plan_launches(const Graph& graph, const Tuning& tuning = {});

/// Compiles the kernels and uploads their tables. The executor takes memory of this GPU.
std::unique_ptr<Executor> prepare(const Graph& graph, Gpu& gpu, const Tuning& tuning = {});

/// Fills in `kernels` and `passes`.
Explanation explain(const Graph& graph);

}  // namespace pixfuse::cuda
