// The last steps of windows, resampling and warps.
//
// With alpha, all three sum `times_alpha` in place of each colour, and divide that sum by the
// sum of alpha. Where that is not positive, the colour is 0.
#pragma once

#include "primitives/scalar/samples.hpp"

namespace pixfuse::scalar {

/// A colour of an integer image, rounded half up. `Sum` is unsigned if no weight is negative.
template <class T, class Sum>
T weighted_colour(Sum sum, Sum alpha_sum) {
  if (alpha_sum <= 0 || sum <= 0) return 0;
  return static_cast<T>(least<Sum>((sum + alpha_sum / 2) / alpha_sum, kMax<T>));
}

template <class Real>
Real real_weighted_colour(Real sum, Real alpha_sum) {
  return alpha_sum <= 0 ? 0 : sum / alpha_sum;
}

/// The fraction bits of resampling weights.
template <class T>
inline constexpr int kWeightBits = kSame<T, u8> ? 22 : 30;

/// One result of one pass of resampling. Integers are summed exactly. `f32` is summed as doubles,
/// first tap first, which keeps a flat image flat.
template <class T, class Sum>
T resampled(Sum sum) {
  if constexpr (kIsReal<T>) {
    return static_cast<T>(sum * 0x1p-30);
  } else {
    const Sum rounded = (sum + (Sum{1} << (kWeightBits<T> - 1))) >> kWeightBits<T>;
    return static_cast<T>(clamped<Sum>(rounded, 0, kMax<T>));
  }
}

/// Sauvola's test `v > m (1 + k (s / range - 1))`, rearranged to need no root or division.
struct alignas(8) Sauvola {
  double count;  ///< Of the window's pixels.
  double keep;   ///< `1 - k`
  double gain;   ///< `k / (count * range)`, not negative.

  /// From the window's sum and its sum of squares.
  [[nodiscard]] bool passes(double value, double sum, double squares) const {
    const double excess = count * value - keep * sum;
    const double factor = gain * sum;
    const double spread = greatest(count * squares - sum * sum, 0.0);
    // Only `f32` has negative sums, and with them a threshold below the mean's share.
    if (factor < 0) return excess > 0 || excess * excess < factor * factor * spread;
    return excess > 0 && excess * excess > factor * factor * spread;
  }
};

/// A place on one axis of a warp's source: a sample, and how far it is to the next.
struct Between {
  int index;
  float fraction;
};

/// Takes a pixel of a warp's result back to its source. Pixel centres are whole numbers.
struct alignas(8) Projection {
  double matrix[9];
  bool perspective;  ///< Otherwise the last row is 0 0 1.
  bool nearest;      ///< Rounds half up, and leaves no fraction.

  /// Positions are clamped to this, which is outside every image, yet an `int`.
  static constexpr double kFar = 1e9;

  /// One row of the matrix, times the pixel.
  [[nodiscard]] double line(int row, double x, double y) const {
    return matrix[3 * row] * x + (matrix[3 * row + 1] * y + matrix[3 * row + 2]);
  }

  void locate(int x, int y, Between& column, Between& row) const {
    const double scale = perspective ? 1 / line(2, x, y) : 1;
    column = split(line(0, x, y) * scale);
    row = split(line(1, x, y) * scale);
  }

  [[nodiscard]] Between split(double position) const {
    const double near = clamped(position, -kFar, kFar);
    const double whole = round_down(nearest ? near + 0.5 : near);
    return {static_cast<int>(whole), nearest ? 0 : static_cast<float>(near - whole)};
  }
};

/// A warp interpolates along both rows, and then between them.
template <class T>
float interpolate(float from, float to, float fraction) {
  if (kIsReal<T> && fraction == 0) return from;  // even beside an infinity
  return from + fraction * (to - from);
}

}  // namespace pixfuse::scalar
