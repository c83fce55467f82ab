// The kernels that add up a run. All touch exactly their runs, however short.
#pragma once

#include <array>

#include "cpu/kernels/numbers.hpp"
#include "primitives/scalar/totals.hpp"

namespace pixfuse::cpu {

/// What part of a frame adds up to. Integers hold the terms of `kMostTerms` pixels.
template <class T>
using Subtotal = std::conditional_t<scalar::kIsReal<T>, f64, i64>;
inline constexpr Index kMostTerms = 1 << 16;

template <class T>
struct Moments {
  Subtotal<T> sum = 0;
  Subtotal<T> squares = 0;
  u32 least_key = ~0U;
  u32 greatest_key = 0;
};

template <class T>
struct TotalKernels {
  /// The sum of `|a[i] - b[i]|`.
  Subtotal<T> (*distance)(const T* a, const T* b, Index count);
  /// Adds `scalar::add_terms` for each pixel. `rows[dy][dx]` is the first pixel's neighbour.
  void (*add_terms)(scalar::Term term, const T* const* rows, Subtotal<T>* sums, Index count);
  /// Adds to the moments of each channel.
  void (*add_moments)(const T* in, int channels, Moments<T>* moments, Index pixels);
  i64 (*count_nonzero)(const T* in, int channels, Index pixels);
};

}  // namespace pixfuse::cpu
