// From the numbers of a warping step to its projection. Lowering does this for numbers that are
// written in, and a GPU for those that are open.
#pragma once

#include "primitives/scalar/angles.hpp"
#include "primitives/scalar/blends.hpp"
#include "primitives/scalar/fitting.hpp"

namespace pixfuse::scalar {

/// Of a 3x3 matrix, row by row. False if the determinant is 0, or no more than the error of
/// computing it.
inline bool invert(const double* matrix, double* inverse) {
  // Taking the indices round in a circle gives each cofactor its sign.
  const auto at = [&](int row, int column) { return matrix[row % 3 * 3 + column % 3]; };
  double determinant = 0;
  double terms = 0;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      const double falling = at(row + 1, column + 1) * at(row + 2, column + 2);
      const double rising = at(row + 1, column + 2) * at(row + 2, column + 1);
      inverse[3 * column + row] = falling - rising;
      if (row < 2) continue;
      determinant += at(row, column) * (falling - rising);
      terms += magnitude(at(row, column)) * (magnitude(falling) + magnitude(rising));
    }
  }
  bool exists = magnitude(determinant) > terms * 0x1p-50;
  for (int i = 0; i < 9; ++i) {
    inverse[i] = inverse[i] / determinant + 0.0;  // makes -0 into 0
    exists = exists && is_finite(inverse[i]);
  }
  return exists;
}

inline bool is_affine(const Projection& projection) {
  return projection.matrix[6] == 0 && projection.matrix[7] == 0 && projection.matrix[8] == 1;
}

/// Whether each pixel of the result is one of the source's.
inline bool is_on_whole_pixels(const Projection& projection) {
  bool is_whole = is_affine(projection);
  for (const double entry : projection.matrix)
    is_whole = is_whole && entry == round_down(entry) && magnitude(entry) <= Projection::kFar;
  return is_whole;
}

/// Whether it also only shifts and flips the axes.
inline bool keeps_axes(const Projection& projection) {
  const double* matrix = projection.matrix;
  return is_on_whole_pixels(projection) && matrix[1] == 0 && matrix[3] == 0 &&
         magnitude(matrix[0]) == 1 && magnitude(matrix[4]) == 1;
}

/// All that a warping step says besides its numbers.
struct alignas(8) Warping {
  enum class Kind {
    shift,        ///< Two numbers: right and down.
    window,       ///< Two: the place in the source of the result's first pixel.
    turn,         ///< Degrees, clockwise, from the source's centre to the result's.
    affine,       ///< Six: the matrix from the source to the result.
    perspective,  ///< Nine.
  };
  static constexpr int kMostNumbers = 9;

  Kind kind;
  bool nearest;
  Sides source;
  Sides result;

  /// False if a number is not finite, or a matrix has no inverse. The projection is then a shift of
  /// `-Projection::kFar` along both axes.
  bool project(const double* numbers, Projection& projection) const {
    constexpr double kFar = Projection::kFar;
    bool exists = to_source(numbers, projection);
    for (const double entry : projection.matrix) exists = exists && is_finite(entry);
    if (!exists) projection = shift_by(kFar, kFar);
    projection.perspective = !is_affine(projection);
    projection.nearest = nearest || is_on_whole_pixels(projection);
    return exists;
  }

 private:
  static Projection shift_by(double x, double y) {
    return {{1, 0, x, 0, 1, y, 0, 0, 1}, false, false};
  }

  bool to_source(const double* numbers, Projection& projection) const {
    if (kind == Kind::shift) {
      projection = shift_by(-numbers[0], -numbers[1]);
    } else if (kind == Kind::window) {
      projection = shift_by(numbers[0], numbers[1]);
    } else if (kind == Kind::turn) {
      projection = turn_back(direction_in_degrees(numbers[0]));
    } else {
      return undo(numbers, projection);
    }
    return true;
  }

  [[nodiscard]] Projection turn_back(Direction by) const {
    const auto centre = [](i64 side) { return (static_cast<double>(side) - 1) / 2; };
    const double x = -centre(result.width);
    const double y = -centre(result.height);
    return {{by.cosine, by.sine, (by.cosine * x + by.sine * y) + centre(source.width),  //
             -by.sine, by.cosine, (-by.sine * x + by.cosine * y) + centre(source.height), 0, 0, 1},
            false,
            false};
  }

  bool undo(const double* numbers, Projection& projection) const {
    Projection forward = shift_by(0, 0);
    for (int i = 0; i < (kind == Kind::affine ? 6 : 9); ++i) forward.matrix[i] = numbers[i];
    const double last = forward.matrix[8];
    if (forward.matrix[6] == 0 && forward.matrix[7] == 0 && last != 0 && last != 1) {
      for (double& entry : forward.matrix) entry /= last;  // it is affine after all
    }
    return invert(forward.matrix, projection.matrix);
  }
};

/// How the rows of a warp's source run through its result.
struct RowCourse {
  /// For a perspective, in the middle of the result.
  static RowCourse of(const Projection& projection, Sides result) {
    const auto source_row = [&](double dx, double dy) {
      const double x = 0.5 * static_cast<double>(result.width) + dx;
      const double y = 0.5 * static_cast<double>(result.height) + dy;
      return projection.line(1, x, y) / (projection.perspective ? projection.line(2, x, y) : 1);
    };
    const double across = source_row(1, 0) - source_row(0, 0);
    const double down = source_row(0, 1) - source_row(0, 0);
    const bool is_steep = magnitude(across) > magnitude(down);
    const double slope = is_steep ? -down / across : -across / down;
    return {is_steep ? 1 : 0, is_finite(slope) ? round_half_away<int>(256 * slope) : 0};
  }

  int is_steep;  ///< Whether a row runs more down the result than across it.
  int slope;     ///< In 256ths, against the axis that it is nearer to.
};

/// Whether the projection is affine, and needs no clamping for any place within `reach` of 0.
inline bool is_tame(Projection projection, Sides reach) {
  for (double& entry : projection.matrix) entry = magnitude(entry);
  const auto x = static_cast<double>(reach.width);
  const auto y = static_cast<double>(reach.height);
  return !projection.perspective && projection.line(0, x, y) < Projection::kFar &&
         projection.line(1, x, y) < Projection::kFar;
}

}  // namespace pixfuse::scalar
