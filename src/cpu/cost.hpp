// Rough costs of a pass, for choosing how to cut it and where to run it.
#pragma once

#include <cstdint>

#include "cpu/pass.hpp"

namespace pixfuse::cpu {

/// How many more columns and rows a strip reads than it gives, in pixels of its result.
struct Halo {
  std::int64_t columns = 0;
  std::int64_t rows = 0;
};

Halo halo_of(const Pass& pass);

/// The bytes that a strip keeps coming back to, for each pixel of its width.
std::int64_t working_bytes_per_column(const Pass& pass);

/// For one frame on one thread, with AVX2 or better, to within a factor of about three.
double estimate_seconds(const Pass& pass);

}  // namespace pixfuse::cpu
