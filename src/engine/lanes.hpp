#pragma once

#include "core/executor.hpp"
#include "engine/call.hpp"

namespace pixfuse {

/// Runs a batch in host memory on a GPU, in parts that take turns on a few streams: one part goes
/// up while another is computed and a third comes down. It follows the work on `stream`.
void run_in_lanes(const Executor& executor, Call call, Device gpu, int threads, Stream stream);

}  // namespace pixfuse
