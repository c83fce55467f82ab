// The kernels of square windows up to 9 wide, which do all their work in one loop.
//
// Separate loops along and down would each touch only one image, and memory would idle in between.
// These take in a new row, combine it with what they kept of the rows above, and store a row of
// results. So the first `side - 1` rows of a strip give nothing of use.
#pragma once

#include <array>
#include <span>

#include "cpu/kernels/division.hpp"
#include "cpu/kernels/numbers.hpp"

namespace pixfuse::cpu {

inline constexpr int kMostSmallReach = 4;

/// The row that enters a small window.
struct EnteringRow {
  /// Results whose windows lie in one run of memory. It is no shorter than a vector, unless both
  /// the samples and the results lie in a `Buffer`.
  struct Stretch {
    const Byte* samples;  ///< From the first result's window on.
    Index first_byte;     ///< Of the results.
    Index bytes;
  };

  /// The most vectors that a kernel keeps of a row, for each vector of results.
  static constexpr int kMostKept = 3;

  std::span<const Stretch> stretches;  ///< At the same places in every row.
  Index pixel_bytes;
  /// For each row above, from the top. The kernel leaves the new row's in the place of the first.
  /// They are aligned, and in the order that it works in.
  std::array<Byte*, 2 * kMostSmallReach> kept;
  Byte* out;
};

/// Taps of integers are their own mirror image, and add up to the divisor.
template <class Tap, class Sum>
struct SmallWeights {
  std::array<Tap, 25> row;  ///< Of a dense window, all the taps.
  std::array<Tap, 2 * kMostSmallReach + 1> column;
  Division<Sum> division;
};

/// Each is listed by the window's reach, and null where there is none.
struct SmallWindowKernels {
  template <class... Rest>
  using ByReach = std::array<void (*)(const EnteringRow&, const Rest&...), kMostSmallReach + 1>;

  // Taps of 1. Sums of `u16` are divided by `Division::reciprocal`.
  ByReach<SmallWeights<int, u16>> box_of_bytes;
  ByReach<SmallWeights<int, u32>> box_of_words;
  // These only add `Division::bias`, and shift. Sums have twice the bits of samples, but those down
  // the columns of the wide ones have more.
  ByReach<SmallWeights<int, u16>> mean_of_bytes;
  ByReach<SmallWeights<int, u32>> wide_mean_of_bytes;
  ByReach<SmallWeights<int, u32>> mean_of_words;
  ByReach<SmallWeights<int, u32>> wide_mean_of_words;
  ByReach<SmallWeights<f32, f32>> separable_reals;
  ByReach<SmallWeights<f32, f32>> dense_reals;
};

/// For each type of sample.
template <class T>
struct SmallRankKernels {
  /// The least, and the greatest.
  std::array<SmallWindowKernels::ByReach<>, 2> extreme_of_square;
  std::array<SmallWindowKernels::ByReach<>, 2> extreme_of_disk;
  SmallWindowKernels::ByReach<> median_of_square;
};

}  // namespace pixfuse::cpu
