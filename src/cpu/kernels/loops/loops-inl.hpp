// What the plain loops share. They call the arithmetic of primitives/scalar as it stands, and leave
// vectors to the compiler. Like every -inl header, this is compiled once for each instruction set.
#if defined(PIXFUSE_LOOPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_LOOPS_INL
#undef PIXFUSE_LOOPS_INL
#else
#define PIXFUSE_LOOPS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <type_traits>

#include "cpu/kernels/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {

/// `out[i] = value(i)`
template <class T, class Value>
HWY_INLINE void fill(T* HWY_RESTRICT out, Index count, Value value) {
  for (Index i = 0; i < count; ++i) out[i] = static_cast<T>(value(i));
}

/// Fetches as far ahead of so many samples as `look_ahead` does for a vector.
template <class T>
HWY_INLINE void look_ahead_of(const T* samples, Index count) {
  for (Index i = 0; i < count * Index{sizeof(T)}; i += kCacheLine) fetch(samples, kLookAhead + i);
}

/// `fill`, for runs that may lie in an image, where `value(i)` reads `stride` samples of `in`. Like
/// a kernel with vectors, it steps back at the end, and treats a short run as a long one.
template <class In, class T, class Value>
HWY_INLINE void fill_from(const In* in, Index stride, T* out, Index count, Value value) {
  for (Index next = 0; next < count; next += kLeastRun) {
    const Index first = std::max<Index>(std::min(next, count - kLeastRun), 0);
    look_ahead_of(in + first * stride, kLeastRun * stride);
    look_ahead_of(out + first, kLeastRun);
    fill(out + first, kLeastRun, [&](Index i) PIXFUSE_INLINE_LAMBDA { return value(first + i); });
  }
}

/// Calls `body(channels)`, with a constant if it is one of `kUsual`: only then do loops over
/// interleaved pixels become vectors.
template <int... kUsual, class Body>
HWY_INLINE void with_channels(int channels, Body body) {
  [[maybe_unused]] const bool done =
      ((channels == kUsual && (body(std::integral_constant<int, kUsual>{}), true)) || ...);
  if constexpr (sizeof...(kUsual) < kMaxChannels) {
    if (!done) body(channels);
  }
}

/// `scalar::weighted_colour`, or its like for `f32`. A double holds whole sums below 2^50, whose
/// rounded quotient never reaches the next whole number.
template <class T, class Sum>
HWY_INLINE T colour_of(Sum sum, Sum alpha_sum) {
  if constexpr (scalar::kIsReal<T>) {
    return static_cast<T>(scalar::real_weighted_colour(sum, alpha_sum));
  } else if constexpr (std::is_integral_v<Sum>) {
    return scalar::weighted_colour<T>(sum, alpha_sum);
  } else {
    const f64 colour = alpha_sum > 0 ? (2 * sum + alpha_sum) / (2 * alpha_sum) : 0;
    return static_cast<T>(static_cast<int>(scalar::clamped<f64>(colour, 0, scalar::kMax<T>)));
  }
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
