// The CPU back end.
#pragma once

#include <memory>
#include <string>

#include "core/executor.hpp"
#include "pixfuse/pipeline.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::cpu {

/// Uses the best instruction set that the processor has. Like the next two, it throws if the graph
/// needs more than `max_memory`, before it makes any table.
std::unique_ptr<Executor> prepare(const Graph& graph, std::int64_t max_memory = kUnlimitedMemory);

/// The most bytes that preparing and a run of so many frames take, besides their input and output.
std::int64_t memory_needed(const Graph& graph, std::int64_t frames, const Options& options);

/// Fills in `kernels`, `passes` and `scratch_bytes`.
Explanation explain(const Graph& graph, const Options& options = {});

/// About how long one thread takes for one frame.
double estimate_seconds(const Graph& graph);

/// The instruction set and thread count, for `devices()`.
std::string describe_device();

}  // namespace pixfuse::cpu
