// Runs frames of different formats on a GPU, in as few launches as their plans allow.
#pragma once

#include <span>

#include "cuda/cuda.hpp"
#include "engine/call.hpp"
#include "pixfuse/options.hpp"

namespace pixfuse {

/// Each call has passed `check_call`, and has a program. Frames that must be staged go in parts.
void run_in_shared_launches(std::span<const cuda::Program* const> programs,
                            std::span<const Call> calls, Device gpu, const Options& options,
                            Stream stream);

}  // namespace pixfuse
