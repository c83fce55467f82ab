// 3x3 matrices, which act on the column (x, y, 1).
#pragma once

#include <array>
#include <optional>

namespace pixfuse {

/// Row by row.
using Matrix = std::array<double, 9>;

inline constexpr Matrix kIdentity{1, 0, 0, 0, 1, 0, 0, 0, 1};

/// `second`, applied after `first`.
Matrix product(const Matrix& second, const Matrix& first);

/// Nothing if the determinant is 0, or no more than the error of computing it.
std::optional<Matrix> inverse(const Matrix& matrix);

}  // namespace pixfuse
