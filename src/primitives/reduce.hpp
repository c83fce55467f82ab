// The primitives that turn a frame into numbers.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "pixfuse/format.hpp"
#include "primitives/scalar/binning.hpp"
#include "primitives/scalar/summary.hpp"
#include "primitives/traits.hpp"
#include "primitives/window.hpp"

namespace pixfuse {

/// Gives `scalar::Total`s for each cell of a grid, row by row. A term belongs to the cell of its
/// pixel, and may read into others.
struct Reduce {
  using Term = scalar::Term;

  Term term = Term::neighbour_differences;
  int columns = 1;  ///< At most the image's width. More than one cell only for one channel.
  int rows = 1;
  /// Whether it leaves out the pixels that alpha, the last channel, hides. Only for `moments`,
  /// `histogram` and `finite_extremes`. Alpha's first moment then counts the pixels that are left,
  /// and its other totals mean nothing.
  bool skips_hidden = false;

  // For a histogram of `f32`. A sample outside the range is in no bin.
  int bins = 0;
  /// Without it, the range of each channel is given by a second input, of `finite_extremes`.
  std::optional<std::array<float, 2>> range = {};
};

/// Gives doubles for each frame, from one or two reductions with the same grid.
using Summary = scalar::Summary;

int totals_per_cell(const Reduce& reduce, const Format& format);

inline std::int64_t total_count(const Reduce& reduce, const Format& format) {
  return std::int64_t{reduce.columns} * reduce.rows * totals_per_cell(reduce, format);
}

/// Whether its sums are doubles.
bool has_real_sums(const Reduce& reduce, Type type);

/// Of a histogram of `f32`. `extremes` are the totals of its second input, if it has one.
scalar::Binning binning_of(const Reduce& reduce, const scalar::Total* extremes, int channel);

Reach reach(const Reduce& reduce);

/// Completes a summary whose first input is this reduction.
Summary fitted(Summary summary, const Reduce& reduce, const Format& format);

/// See scalar/otsu.hpp.
int otsu_level(const scalar::Total* bins, int count);

/// All the values of one frame.
void summarise(const Summary& summary, const scalar::Total* first, const scalar::Total* second,
               double* values);

Traits traits_of(const Reduce& reduce, const Format& input);
std::string description_of(const Reduce& reduce);
Traits traits_of(const Summary& summary, const Format& input);
std::string description_of(const Summary& summary);

}  // namespace pixfuse
