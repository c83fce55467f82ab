// The last step of a linear window, in a form that needs no division instruction.
#pragma once

#include <cstdint>

#include "cpu/kernels/numbers.hpp"
#include "primitives/window.hpp"

namespace pixfuse::cpu {

/// `floor((sum + bias) / divisor)`. With `x = sum + bias`, wrapped to the width of `Sum`, it is:
///
///     16 bits, x unsigned:  max(x - deficit, 0) * factor >> (16 + shift)
///     32 bits, x signed:    x * factor >> shift, and a factor of 1 needs no product
///     64 bits, x signed:    x / factor
///     doubles:              x * factor, where the bias has an extra half to outweigh its error
///
/// A byte from 32 bits is also `x * reciprocal` in floats, truncated, unless that is 0.
///
/// `f32` is not rounded down, and takes `sum / factor + bias`.
template <class Sum>
struct Division {
  /// Whether every sum in the range would be divided exactly. Sums of 16 bits have no sign, so a
  /// range that starts below 0 must be moved up to start there, and the bias down to match.
  static bool serves(const SumRange& range, std::int64_t bias, std::int64_t divisor);
  static Division by(std::int64_t divisor, std::int64_t bias);

  Sum bias = 0;
  Sum factor = 1;
  int shift = 0;
  Sum deficit = 0;  ///< Takes the place of a negative bias, which 16 bits cannot wrap.
  f32 reciprocal = 0;
};

extern template struct Division<u16>;
extern template struct Division<u32>;
extern template struct Division<u64>;
extern template struct Division<f64>;

}  // namespace pixfuse::cpu
