// The CUDA back end.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/executor.hpp"
#include "cuda/gpu.hpp"
#include "cuda/launch.hpp"
#include "cuda/tuning.hpp"
#include "pixfuse/pipeline.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::cuda {

/// All that the host works out for a graph.
struct Program {
  std::vector<Launch> launches;
  std::vector<Buffer> buffers;
  std::int64_t scratch_bytes = 0;  ///< For each frame.
  std::int64_t zeroed_bytes = 0;
};

/// The default suits `run_together`.
std::shared_ptr<const Program> plan(const Graph& graph,
                                    const Tuning& tuning = {.mixed_sizes = true});

inline std::vector<Launch> plan_launches(const Graph& graph, const Tuning& tuning = {}) {
  return plan(graph, tuning)->launches;
}

/// Plans within this GPU's shared memory, compiles the kernels and uploads their tables.
std::unique_ptr<Executor> prepare(const Graph& graph, Gpu& gpu, Tuning tuning = {});

/// Runs a program on each job, which has one frame. Frames whose programs use the same kernel share
/// a launch of it, whatever their sizes. All jobs have the same stream and allocator.
void run_together(std::span<const Program* const> programs, std::span<const CheckedCall> jobs,
                  Gpu& gpu);

/// Fills in `kernels` and `passes`. The small kernels of summaries do not count.
Explanation explain(const Graph& graph, const Tuning& tuning = {});

}  // namespace pixfuse::cuda
