// The bins of a histogram of floats.
#pragma once

#include "primitives/scalar/totals.hpp"

namespace pixfuse::scalar {

/// Evenly spaced bins. The first is centred on `low` and the last on `high`, as the levels of an
/// integer image are on black and white. It works in doubles, where no range of floats overflows.
struct alignas(8) Binning {
  float low;
  float high;
  double scale;  ///< Bins for each unit; 0 if the range is one value, or none.

  static Binning over(float low, float high, int bins) {
    return {low, high, high > low ? (bins - 1) / (static_cast<double>(high) - low) : 0};
  }

  /// From one channel's totals of `Term::finite_extremes`. With no finite sample, the ends are NaN.
  static Binning over(const Total* extremes, int bins) {
    return over(from_rank_key<f32>(~static_cast<u32>(extremes[0].low)),
                from_rank_key<f32>(static_cast<u32>(extremes[1].low)), bins);
  }

  /// False for NaN.
  [[nodiscard]] bool holds(float value) const { return value >= low && value <= high; }

  /// For a value that it holds.
  [[nodiscard]] int bin_of(float value) const {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative
    return static_cast<int>((static_cast<double>(value) - low) * scale + 0.5);
  }

  /// The least float that falls in this bin or a later one, by bisection.
  [[nodiscard]] float start_of(int bin) const {
    u32 first = rank_key(low);
    for (u32 last = rank_key(high); first < last;) {
      const u32 middle = first + (last - first) / 2;
      if (bin_of(from_rank_key<f32>(middle)) >= bin) {
        last = middle;
      } else {
        first = middle + 1;
      }
    }
    return from_rank_key<f32>(first);
  }
};

}  // namespace pixfuse::scalar
