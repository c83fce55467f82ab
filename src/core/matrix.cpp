#include "core/matrix.hpp"

#include <algorithm>
#include <cmath>

namespace pixfuse {

Matrix product(const Matrix& second, const Matrix& first) {
  Matrix result{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      for (int i = 0; i < 3; ++i)
        result[3 * row + column] += second[3 * row + i] * first[3 * i + column];
    }
  }
  return result;
}

std::optional<Matrix> inverse(const Matrix& matrix) {
  // Taking the indices round in a circle gives each cofactor its sign.
  const auto at = [&](int row, int column) { return matrix[row % 3 * 3 + column % 3]; };
  Matrix result{};
  double determinant = 0;
  double terms = 0;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      const double falling = at(row + 1, column + 1) * at(row + 2, column + 2);
      const double rising = at(row + 1, column + 2) * at(row + 2, column + 1);
      result[3 * column + row] = falling - rising;
      if (row < 2) continue;
      determinant += at(row, column) * (falling - rising);
      terms += std::abs(at(row, column)) * (std::abs(falling) + std::abs(rising));
    }
  }
  if (std::abs(determinant) <= terms * 0x1p-50) return std::nullopt;
  for (double& entry : result) entry = entry / determinant + 0.0;  // makes -0 into 0
  if (!std::ranges::all_of(result, [](double entry) { return std::isfinite(entry); }))
    return std::nullopt;
  return result;
}

}  // namespace pixfuse
