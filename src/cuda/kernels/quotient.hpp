// Ways to divide four biased sums and pack the results. The planner takes the cheapest that it can
// prove exact for every sum that the window can give.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// For results that need no saturation: the product with a 24-bit reciprocal has them in its top
/// byte.
struct TopByte {
  static PIXFUSE_INLINE u32 divide(const Divisor& by, int a, int b, int c, int d) {
    const u32 reciprocal = by.multiplier;
    return pack_bytes<3>(a * reciprocal, b * reciprocal, c * reciprocal, d * reciprocal);
  }
};

struct PowerOfTwo {
  static PIXFUSE_INLINE u32 divide(const Divisor& by, int a, int b, int c, int d) {
    return pack_saturated(a >> by.shift, b >> by.shift, c >> by.shift, d >> by.shift);
  }
};

/// The reciprocal has 32 fraction bits, and `shift` more if `Long`.
template <bool Long>
struct Reciprocal {
  static PIXFUSE_INLINE u32 divide(const Divisor& by, int a, int b, int c, int d) {
    const auto one = [&](int sum) {
      return multiply_high(sum, by.multiplier) >> (Long ? by.shift : 0);
    };
    return pack_saturated(one(a), one(b), one(c), one(d));
  }
};

}  // namespace pixfuse::cuda::device
