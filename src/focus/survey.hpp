// How much detail each cell of a picture has, by scale and direction.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "pixfuse/options.hpp"

namespace pixfuse::focus {

/// In pixels, at a scale of 1.
inline constexpr double kFineSigma = 0.7;

/// The mean square of a second derivative in each cell, row by row.
struct Energies {
  std::vector<double> cells;
  double gain;  ///< What white noise with a variance of 1 gives.
};

/// Of one stencil, after the fine blur and after the coarse.
struct Detail {
  Energies fine;
  Energies coarse;
};

struct Survey {
  double scale;  ///< It multiplies the sizes of the cells and the blurs.
  std::int64_t columns;
  std::int64_t rows;
  Energies patches = {};  ///< Unblurred.
  Detail laplacian = {};
  Energies broad = {};                    ///< The Laplacian after twice the coarse blur.
  std::array<Detail, 4> directions = {};  ///< Across, down, and along both diagonals.
};

/// Of one gray `f32` frame.
Survey survey(const ConstView& picture, double scale, const Options& options);

}  // namespace pixfuse::focus
