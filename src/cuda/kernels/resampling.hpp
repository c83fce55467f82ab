// The sums of one pass of resampling, a sample at a time.
//
// A pass has the types `In`, `Sums` and `Out`. `keeps` says that its axis keeps its size. That has
// one tap, which must change nothing: no weighting by alpha, and no 0 in place of -0.
#pragma once

#include "cuda/kernels/blend.hpp"
#include "primitives/scalar/taps.hpp"

namespace pixfuse::cuda::device {

/// With `Alpha`, the sums are a pair: of the sample, times alpha if it is a colour, and of alpha.
/// `Saturates` is false if no weight is negative.
template <class Pixel, bool Alpha, bool Saturates = true>
struct ExactPass {
  using In = typename Pixel::Sample;
  using Out = In;
  using Sum = Either<kIsReal<In>, double, Either<sizeof(In) == 1 && !Alpha, int, i64>>;
  using Sums = Either<Alpha, Pair<Sum>, Sum>;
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

  static PIXFUSE_INLINE Out finish(Sums sums, int channel, bool keeps) {
    if constexpr (kStartsRounded) {
      const int whole = sums >> kWeightBits<In>;
      return static_cast<Out>(Saturates ? clamped(whole, 0, kMax<Out>) : whole);
    } else if constexpr (!Alpha) {
      return resampled<Out>(sums);
    } else if (channel == kLast || keeps) {
      return resampled<Out>(sums.first);
    } else if constexpr (kIsReal<Out>) {
      return static_cast<Out>(real_weighted_colour(sums.first, sums.second));
    } else {
      return weighted_colour<Out>(sums.first, sums.second);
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
  static PIXFUSE_INLINE Out finish(int sum, int /*channel*/, bool /*keeps*/) {
    return IsFirst ? OpenCvPasses::between(sum) : OpenCvPasses::result(sum);
  }
  static PIXFUSE_INLINE Out alpha_of(int /*sum*/) { return 0; }
};

}  // namespace pixfuse::cuda::device
