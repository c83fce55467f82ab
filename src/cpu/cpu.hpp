// The CPU back end.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "core/executor.hpp"
#include "pixfuse/pipeline.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::cpu {

/// Uses the best instruction set that the processor has.
std::unique_ptr<Executor> prepare(const Graph& graph);

/// Fills in `kernels`, `passes` and `scratch_bytes`.
Explanation explain(const Graph& graph);

/// About how long one thread takes for one frame.
double estimate_seconds(const Graph& graph);

/// The number of threads that `threads = 0` stands for.
int available_threads();

/// The instruction set and thread count, for `devices()`.
std::string describe_device();

/// Calls `task(0)` to `task(count - 1)` on at most `threads` threads (0 means all), the caller's
/// among them. Rethrows the first exception, once no task is running.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task);

}  // namespace pixfuse::cpu
