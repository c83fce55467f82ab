#include "core/matrix.hpp"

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

}  // namespace pixfuse
