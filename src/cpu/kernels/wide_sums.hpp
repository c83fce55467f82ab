#pragma once

#include <cstdint>

#include "cpu/kernels/kernels.hpp"

namespace pixfuse::cpu {

/// Plain loops, shared by all instruction sets. Only huge taps, or windows of millions of pixels,
/// need 64 bits, and few processors can multiply such lanes.
SumKernels<std::uint64_t> wide_sum_kernels();

}  // namespace pixfuse::cpu
