// The CPU back end.
#pragma once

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

/// The instruction set and thread count, for `devices()`.
std::string describe_device();

}  // namespace pixfuse::cpu
