// Turns a window's division into a multiplication or a shift that is proved to be exact.
#pragma once

#include <optional>

#include "cuda/kernels/arguments.hpp"
#include "primitives/window.hpp"

namespace pixfuse::cuda {

struct Quotient {
  const char* type;  ///< From kernels/quotient.hpp.
  device::Divisor divisor;
  double cost;  ///< For each word.
};

/// Nothing if the sums do not fit 32 bits, or no reciprocal does.
std::optional<Quotient> plan_quotient(const Linear& linear);

/// For `(sum * multiplier + addend) >> (32 + shift)`, with biased sums from 0 to `greatest`.
std::optional<device::Divisor> plan_reciprocal(const Linear& linear, std::int64_t greatest);

}  // namespace pixfuse::cuda
