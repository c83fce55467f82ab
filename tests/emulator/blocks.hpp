// Runs the blocks of a kernel on the host, with a fibre for each thread.
#pragma once

#include <functional>
#include <span>

#include "cuda/gpu.hpp"
#include "emulator/machine.hpp"

namespace pixfuse::test {

/// Is told what kernels ask for ahead of time.
inline std::function<void(std::span<const std::byte>)> on_prefetch;

/// Between barriers, each warp runs to its end before the next starts. Warps and lanes go first to
/// last, or last to first if `backwards`; a missing barrier gives a wrong result in one of the two.
/// Shared memory has its exact size, and starts as noise.
void run_blocks(const cuda::Kernel& kernel, cuda::Grid grid, const void* arguments, bool backwards);

}  // namespace pixfuse::test
