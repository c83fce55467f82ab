#pragma once

#include <string>
#include <vector>

#include "focus/curve.hpp"
#include "focus/sweeps.hpp"
#include "shared_flags.hpp"

namespace pixfuse::cli {

/// All that is known of a sweep once it is read.
struct Finding {
  const Sweep& sweep;
  std::vector<FrameOrigin> origins;
  FocusResult result;
  std::vector<FocusResult> cells;  ///< Empty unless they are to be printed or mapped.
  Curve curve;
};

/// Prints each sweep's results to standard output: a row a frame or, for `each`, a row a sweep.
class Report {
 public:
  /// `columns` is that of the grid, or 0 if cells are not to be printed.
  Report(PrintStyle style, bool each, int columns, const std::vector<Sweep>& sweeps);

  void print(const Finding& finding);

 private:
  void print_json(const Finding& finding) const;
  void print_summary_row(const Finding& finding) const;
  void print_text(const Finding& finding) const;

  PrintStyle style_;
  bool each_;
  int columns_;
  std::size_t name_width_ = 0;
  bool first_ = true;
};

}  // namespace pixfuse::cli
