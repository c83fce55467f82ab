// The kernels that add up a run. All touch exactly their runs, however short.
#pragma once

#include <array>

#include "cpu/kernels/numbers.hpp"
#include "primitives/scalar/binning.hpp"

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

/// What `scalar::add_terms` reads from. It belongs to no instruction set, so that it can be
/// inlined.
template <class T>
struct Neighbours {
  using Value = std::conditional_t<scalar::kIsReal<T>, f64, int>;

  Value operator()(int dx, int dy) const { return rows[1 + dy][x + dx]; }

  std::array<const T*, 4>
      rows;  ///< From the one above; those that the term does not read are null.
  Index x = 0;
};

/// A `scalar::Binning` for each sample of a run.
struct BinningRuns {
  const f32* low;
  const f32* high;
  const f64* scale;
};

/// Where `find_bins` puts a sample that is in no bin: just past the last that there can be.
inline constexpr u32 kNoBin = 1 << 16;

template <class T>
struct TotalKernels {
  /// The sum of `|a[i] - b[i]|`.
  Subtotal<T> (*distance)(const T* a, const T* b, Index count);
  /// Adds `scalar::add_terms` for each pixel from `first` on.
  void (*add_terms)(scalar::Term term, const Neighbours<T>& first, Subtotal<T>* sums, Index count);
  /// The same for `Term::sobel_energy`, in less time.
  decltype(add_terms) add_sobel_energy = nullptr;
  /// The moments of each channel.
  void (*find_moments)(const T* in, int channels, Moments<T>* moments, Index pixels);
  /// The same for one channel, in less time.
  Moments<T> (*gray_moments)(const T* in, Index pixels) = nullptr;
  i64 (*count_nonzero)(const T* in, int channels, Index pixels);
  // These two are only for `f32`.
  /// The keys of each channel's finite extremes. The sums stay 0.
  void (*find_finite_extremes)(const T* in, int channels, Moments<T>* extremes,
                               Index pixels) = nullptr;
  void (*find_bins)(const T* in, const BinningRuns& binnings, u32* bins, Index count) = nullptr;
};

}  // namespace pixfuse::cpu
