// Ways to divide a sum. The planner takes the cheapest that it can prove exact for every sum that
// the window can give. A quotient beyond a byte's range only has to lie on the right side of it.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// For the divisor 1 and no bias.
struct Undivided {
  static PIXFUSE_INLINE int of(const Divisor& /*by*/, int sum) { return sum; }
};

/// For a bias of half the divisor. The bits of a small whole number are that many times the least
/// subnormal float, so one product of floats divides and rounds. A negative sum reads as NaN or as
/// a negative float, and gives 0.
struct Rounded {
  static PIXFUSE_INLINE int of(const Divisor& by, int sum) {
    return bits_of(clamped_product(float_of(sum), float_of(by.multiplier)));
  }
};

/// For the divisors 1 and 2, which have no 32-bit reciprocal.
struct Shift {
  static PIXFUSE_INLINE int of(const Divisor& by, int sum) {
    return static_cast<int>(sum + static_cast<u32>(by.addend)) >> by.shift;
  }
};

/// The reciprocal has 32 fraction bits, and `shift` more if `Long`.
template <bool Long>
struct Reciprocal {
  static PIXFUSE_INLINE int of(const Divisor& by, int sum) {
    return static_cast<int>((i64{sum} * by.multiplier + by.addend) >> 32) >> (Long ? by.shift : 0);
  }
};

/// Four quotients, as a word.
template <class Quotient>
PIXFUSE_INLINE u32 divide_all(Quotient /*way*/, const Divisor& by, const Words<4>& sums) {
  const auto one = [&](int i) { return Quotient::of(by, sums.word[i]); };
  return pack_saturated(one(0), one(1), one(2), one(3));
}

/// For the divisors 256 and 65,536, if the sums have their bias and need no saturation. The
/// multiplier is the selector that takes that byte of two words.
struct ByteOf {};

PIXFUSE_INLINE u32 divide_all(ByteOf /*way*/, const Divisor& by, const Words<4>& sums) {
  return permute(permute(sums.word[0], sums.word[1], by.multiplier),
                 permute(sums.word[2], sums.word[3], by.multiplier), 0x5410);
}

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
inline constexpr bool kStartsBiased = kSame<Quotient, ByteOf> || kSame<Quotient, Below>;

}  // namespace pixfuse::cuda::device
