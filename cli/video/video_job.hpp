#pragma once

#include <cstddef>

#include "run/context.hpp"

namespace pixfuse::cli {

/// Carries out a task of `run` that reads or writes a clip, and tells the reporter how it ended.
/// The calling thread computes, while one thread decodes ahead of it and another encodes behind.
void run_video_task(const RunContext& context, std::size_t index);

}  // namespace pixfuse::cli
