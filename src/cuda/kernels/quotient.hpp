// Ways to divide four sums and pack the results. The planner takes the cheapest that it can
// prove exact for every sum that the window can give.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// For results that need no saturation: the product with a 24-bit reciprocal has them in its top
/// byte.
struct TopByte {
  static PIXFUSE_INLINE u32 divide(const Divisor& by, const Words<4>& sums) {
    const auto one = [&](int i) {
      return sums.word[i] * by.multiplier + static_cast<u32>(by.addend);
    };
    return pack_bytes<3>(one(0), one(1), one(2), one(3));
  }
};

/// For the divisor `256^Index`, if the sums have their bias and need no saturation.
template <u32 Index>
struct ByteOf {
  static PIXFUSE_INLINE u32 divide(const Divisor& /*by*/, const Words<4>& sums) {
    return pack_bytes<Index>(sums.word[0], sums.word[1], sums.word[2], sums.word[3]);
  }
};

/// A mask of the quotients that are below the bytes of a word. It divides nothing, but takes the
/// sign of `sum - divisor * byte`.
struct Below {
  static PIXFUSE_INLINE u32 compare(const Divisor& by, const Words<4>& sums, u32 bytes) {
    const u32 first = -by.multiplier & 0xffff;
    const u32 second = first << 16;
    const auto signs = [](u32 a, u32 b) { return permute(a, b, 0xfb); };
    return permute(signs(signed_dot_low(first, bytes, sums.word[0]),
                         signed_dot_low(second, bytes, sums.word[1])),
                   signs(signed_dot_high(first, bytes, sums.word[2]),
                         signed_dot_high(second, bytes, sums.word[3])),
                   0x5410);
  }
};

/// The others add the bias themselves.
template <class Quotient>
inline constexpr bool kStartsBiased =
    kSame<Quotient, ByteOf<1>> || kSame<Quotient, ByteOf<2>> || kSame<Quotient, Below>;

/// For the divisor 1 and no bias.
struct Saturate {
  static PIXFUSE_INLINE u32 divide(const Divisor& /*by*/, const Words<4>& sums) {
    return pack_saturated(sums.word[0], sums.word[1], sums.word[2], sums.word[3]);
  }
};

/// For the divisors 1 and 2, which have no 32-bit reciprocal.
struct Shift {
  static PIXFUSE_INLINE u32 divide(const Divisor& by, const Words<4>& sums) {
    const auto one = [&](int i) {
      return static_cast<int>(sums.word[i] + static_cast<u32>(by.addend)) >> by.shift;
    };
    return pack_saturated(one(0), one(1), one(2), one(3));
  }
};

/// The reciprocal has 32 fraction bits, and `shift` more if `Long`.
template <bool Long>
struct Reciprocal {
  static PIXFUSE_INLINE u32 divide(const Divisor& by, const Words<4>& sums) {
    const auto one = [&](int i) {
      const i64 product = i64{static_cast<int>(sums.word[i])} * by.multiplier + by.addend;
      return static_cast<int>(product >> 32) >> (Long ? by.shift : 0);
    };
    return pack_saturated(one(0), one(1), one(2), one(3));
  }
};

}  // namespace pixfuse::cuda::device
