// 3x3 matrices, which act on the column (x, y, 1).
#pragma once

#include <array>
#include <cstdint>

namespace pixfuse {

/// Row by row.
using Matrix = std::array<double, 9>;

inline constexpr Matrix kIdentity{1, 0, 0, 0, 1, 0, 0, 0, 1};

/// `result = scale * source + offset`, where pixel centres are whole numbers.
struct AxisMotion {
  double scale;
  double offset;

  /// The outer edges of the first and last pixel stay where they are.
  static AxisMotion stretching(std::int64_t from, std::int64_t to) {
    const double scale = static_cast<double>(to) / static_cast<double>(from);
    return {scale, (scale - 1) / 2};
  }
};

inline Matrix matrix_of(AxisMotion x, AxisMotion y) {
  return {x.scale, 0, x.offset, 0, y.scale, y.offset, 0, 0, 1};
}

/// `second`, applied after `first`.
Matrix product(const Matrix& second, const Matrix& first);

}  // namespace pixfuse
