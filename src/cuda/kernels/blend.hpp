// The terms and the result of a linear window, one sample at a time.
#pragma once

#include "cuda/kernels/edges.hpp"
#include "primitives/scalar/blends.hpp"

namespace pixfuse::cuda::device {

/// Two sums that are kept side by side.
template <class Number>
struct alignas(2 * sizeof(Number)) Pair {
  PIXFUSE_INLINE Pair operator+(Pair more) const {
    return {first + more.first, second + more.second};
  }
  PIXFUSE_INLINE Pair operator-(Pair less) const {
    return {first - less.first, second - less.second};
  }

  Number first;
  Number second;
};

template <class Wide, class Number, class Tap>
PIXFUSE_INLINE Wide weigh(Number term, Tap tap) {
  return static_cast<Wide>(term) * static_cast<Wide>(tap);
}

template <class Wide, class Number, class Tap>
PIXFUSE_INLINE Pair<Wide> weigh(Pair<Number> terms, Tap tap) {
  return {weigh<Wide>(terms.first, tap), weigh<Wide>(terms.second, tap)};
}

/// `to_last` is the number of channels that follow a sample's own. With `Alpha`, a term is a pair:
/// the sample (times alpha, if it is a colour) and alpha.
template <class T, bool Alpha, Division How>
struct Blend : BlendData {
  /// Whether a result is just the high word of `bias + sum`.
  static constexpr bool kIsHighWord = How == Division::high_word && !Alpha;
  template <class Number>
  static PIXFUSE_INLINE auto term(const T* sample, int to_last) {
    const Number value = *sample;
    if constexpr (Alpha) {
      const Number alpha = sample[to_last];
      return Pair<Number>{to_last == 0 ? value : times_alpha<T>(value, alpha), alpha};
    } else {
      return value;
    }
  }

  /// For the pixel at (`x`, `y`) in the image.
  template <class Number>
  PIXFUSE_INLINE T finish(const Block& block, int x, int y, int /*to_last*/, Number sum) const {
    const i64 count =
        i64{count_inside(x, left, right, block.width)} * count_inside(y, top, bottom, block.height);
    if constexpr (kIsReal<T>) {
      if (How == Division::shift) return sum + offset;
      return sum / (How == Division::by_count ? static_cast<float>(count) : real_divisor) + offset;
    } else if constexpr (How == Division::high_word) {
      return static_cast<T>((static_cast<u64>(sum) + bias) >> 32);
    } else if constexpr (How == Division::by_count) {
      return static_cast<T>((static_cast<u64>(sum) + count / 2) / count);
    } else {
      const i64 whole = static_cast<i64>(sum);
      const u64 biased = greatest<i64>((absolute != 0 ? magnitude(whole) : whole) + bias, 0);
      return least<u64>(How == Division::shift ? biased >> shift : biased / divisor, kMax<T>);
    }
  }

  template <class Number>
  PIXFUSE_INLINE T finish(const Block& block, int x, int y, int to_last, Pair<Number> sums) const {
    if (to_last == 0) return finish(block, x, y, 0, sums.first);
    if constexpr (kIsReal<T>) {
      return real_weighted_colour(sums.first, sums.second);
    } else {
      return weighted_colour<T, u64>(sums.first, sums.second);
    }
  }
};

}  // namespace pixfuse::cuda::device
