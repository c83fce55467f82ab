// The sums of one pass of resampling, a sample at a time.
//
// A pass has the types `In`, `Term`, `Sums` and `Out`. `finish` takes the sums of a sample, and
// those of any of its pixel's, of which it uses only alpha's. `keeps` says that its axis keeps its
// size. That has one tap, which must change nothing: no weighting by alpha, and no 0 in place of
// -0.
#pragma once

#include "cuda/kernels/blend.hpp"
#include "primitives/scalar/taps.hpp"

namespace pixfuse::cuda::device {

/// As `weighted_colour`, whose division of 64 bits takes a hundred instructions. A rough quotient
/// is right or one short, and its remainder tells which. `low` is the sum's low bits, as many as
/// the divisor has.
template <class T, class Unsigned, class Divisor>
PIXFUSE_INLINE T quick_weighted_colour(float sum, Unsigned low, Divisor divisor) {
  const float reciprocal = divisor > 0 ? rough_reciprocal(static_cast<float>(divisor)) : 0;
  const float rough = sum * reciprocal + 0.25F;
  const auto quotient = static_cast<u32>(clamped<float>(rough, 0, kMax<T>));
  const auto whole = static_cast<Unsigned>(divisor);
  const bool is_short = rough > 0.5F && low + whole / 2 - quotient * whole >= whole;
  return static_cast<T>(least<u32>(quotient + (is_short ? 1 : 0), kMax<T>));
}

/// With `Alpha`, the sums are a pair: of the sample, times alpha if it is a colour, and of alpha.
/// `Saturates` is false if no weight is negative.
template <class Pixel, bool Alpha, bool Saturates = true>
struct PlainPass {
  using In = typename Pixel::Sample;
  using Out = In;
  using Sum = Either<kIsReal<In>, double, Either<sizeof(In) == 1, int, i64>>;
  using Sums = Either<Alpha, Pair<Sum>, Sum>;
  using Term = Sums;
  static constexpr int kLast = Pixel::kChannels - 1;

  /// The sums of bytes start with the half that rounds them.
  static constexpr bool kStartsRounded = kSame<Sums, int>;

  static PIXFUSE_INLINE Sums nothing(bool keeps) {
    if constexpr (kIsReal<In>) {
      return Sums{keeps ? -0.0 : 0.0};
    } else {
      return Sums{kStartsRounded ? 1 << (kWeightBits<In> - 1) : 0};
    }
  }

  static PIXFUSE_INLINE Sums term(In sample, In alpha, int channel, bool keeps) {
    if constexpr (Alpha) {
      const bool weighs = channel != kLast && !keeps;
      return {times_alpha<In, Sum>(sample, weighs ? alpha : 1), static_cast<Sum>(alpha)};
    } else {
      return sample;
    }
  }

  static PIXFUSE_INLINE Sums add(Sums sums, Sums term, int weight) {
    return sums + weigh<Sum>(term, weight);
  }

  static PIXFUSE_INLINE Out finish(Sums sums, Sums of_pixel, int channel, bool keeps) {
    if constexpr (kStartsRounded) {
      const int whole = sums >> kWeightBits<In>;
      return static_cast<Out>(Saturates ? clamped(whole, 0, kMax<Out>) : whole);
    } else if constexpr (!Alpha) {
      return resampled<Out>(sums);
    } else if (channel == kLast || keeps) {
      return resampled<Out>(sums.first);
    } else if constexpr (kIsReal<Out>) {
      return static_cast<Out>(real_weighted_colour(sums.first, of_pixel.second));
    } else {
      return quick_weighted_colour<Out>(static_cast<float>(sums.first),
                                        static_cast<u64>(sums.first), of_pixel.second);
    }
  }

  /// Of the pixel that the sums are for.
  static PIXFUSE_INLINE Out alpha_of(Sums sums) {
    if constexpr (Alpha) {
      return resampled<Out>(sums.second);
    } else {
      return {};
    }
  }
};

/// For `u8` with alpha. The sum of a colour has 39 bits, and products that wide are slow, so it is
/// kept as its low 32 bits and a rough copy without the lowest 8.
template <class Pixel>
struct AlphaBytesPass {
  using In = u8;
  using Out = u8;
  struct Term {
    int sample;
    int factor;  ///< It goes into the weight, once for all the channels of a pixel.
    int alpha;
  };
  struct alignas(16) Sums {
    u32 low;
    int high;
    int alpha;
  };

  static PIXFUSE_INLINE Sums nothing(bool /*keeps*/) { return {}; }

  static PIXFUSE_INLINE Term term(u8 sample, u8 alpha, int /*channel*/, bool keeps) {
    return {sample, keeps ? 1 : alpha, alpha};
  }

  static PIXFUSE_INLINE Sums add(Sums sums, Term term, int weight) {
    const int share = term.factor * weight;
    return {sums.low + term.sample * static_cast<u32>(share),
            sums.high + term.sample * (share >> 8), sums.alpha + term.alpha * weight};
  }

  static PIXFUSE_INLINE u8 finish(Sums sums, Sums of_pixel, int channel, bool keeps) {
    if (channel == Pixel::kChannels - 1) return alpha_of(of_pixel);
    const auto rest = static_cast<int>(sums.low - static_cast<u32>(sums.high) * 256);
    return quick_weighted_colour<u8>(static_cast<float>(sums.high) * 256 + static_cast<float>(rest),
                                     sums.low, keeps ? 1 << kWeightBits<u8> : of_pixel.alpha);
  }

  static PIXFUSE_INLINE u8 alpha_of(Sums sums) { return resampled<u8>(sums.alpha); }
};

template <class Pixel, bool Alpha, bool Saturates = true>
using ExactPass = Either<Alpha && sizeof(typename Pixel::Sample) == 1, AlphaBytesPass<Pixel>,
                         PlainPass<Pixel, Alpha, Saturates>>;

/// See `OpenCvPasses`.
template <bool IsFirst>
struct OpenCvPass {
  using In = Either<IsFirst, u8, u16>;
  using Out = Either<IsFirst, u16, u8>;
  using Sums = int;

  static PIXFUSE_INLINE int nothing(bool /*keeps*/) { return 0; }
  static PIXFUSE_INLINE int term(In sample, In /*alpha*/, int /*channel*/, bool /*keeps*/) {
    return sample;
  }
  static PIXFUSE_INLINE int add(int sum, int term, int weight) {
    return sum + (IsFirst ? term * weight : OpenCvPasses::term(term, weight));
  }
  static PIXFUSE_INLINE Out finish(int sum, int /*of_pixel*/, int /*channel*/, bool /*keeps*/) {
    return IsFirst ? OpenCvPasses::between(sum) : OpenCvPasses::result(sum);
  }
  static PIXFUSE_INLINE Out alpha_of(int /*sum*/) { return 0; }
};

}  // namespace pixfuse::cuda::device
