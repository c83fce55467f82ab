// What `Options::max_memory` is compared with.
#pragma once

#include "pixfuse/options.hpp"
#include "primitives/graph.hpp"

namespace pixfuse {

/// The most host memory that planning a graph for `device`, and running it on so many frames, takes
/// besides the input and output. Throws if that is over `options.max_memory`. It makes no table.
std::int64_t memory_needed(const Graph& graph, Device device, std::int64_t frames,
                           const Options& options);

/// Takes what the caller is about to hold off the limit of its later calls. Throws if it is more.
void set_aside(std::int64_t bytes, Options& options);

/// How much a pipeline may keep for later calls, in the plans of recent formats.
constexpr std::int64_t memory_for_kept_plans(std::int64_t max_memory) { return max_memory / 8; }

}  // namespace pixfuse
