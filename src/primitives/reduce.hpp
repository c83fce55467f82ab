// The primitives that turn a frame into numbers.
#pragma once

#include <cstdint>

#include "pixfuse/format.hpp"
#include "primitives/scalar/summary.hpp"
#include "primitives/window.hpp"

namespace pixfuse {

/// Gives `scalar::Total`s for each cell of a grid, row by row. A term belongs to the cell of its
/// pixel, and may read into others.
struct Reduce {
  using Term = scalar::Term;

  Term term = Term::neighbour_differences;
  int columns = 1;  ///< At most the image's width. More than one cell only for one channel.
  int rows = 1;
};

/// Gives doubles for each frame, from one or two reductions with the same grid.
using Summary = scalar::Summary;

int totals_per_cell(const Reduce& reduce, const Format& format);

inline std::int64_t total_count(const Reduce& reduce, const Format& format) {
  return std::int64_t{reduce.columns} * reduce.rows * totals_per_cell(reduce, format);
}

Reach reach(const Reduce& reduce);

/// Completes a summary whose first input is this reduction.
Summary fitted(Summary summary, const Reduce& reduce, const Format& format);

/// All the values of one frame.
void summarise(const Summary& summary, const scalar::Total* first, const scalar::Total* second,
               double* values);

}  // namespace pixfuse
