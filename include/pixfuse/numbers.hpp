// Values for a `$name` that are more than one number.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace pixfuse {

/// A list, as for `affine $m`, or a table, as for `convolve $k`; or one value for each frame.
struct NumberArray {
  /// One list for all frames, or a table with so many rows.
  static NumberArray list(std::vector<double> values, std::int64_t rows = 1) {
    return {std::move(values), rows};
  }

  /// A number, list or table for each frame, one after another. The frames count on from one input
  /// of a batch to the next.
  static NumberArray per_frame(std::vector<double> values, std::int64_t frames,
                               std::int64_t rows = 1) {
    return {std::move(values), rows, frames, true};
  }

  std::vector<double> values;
  std::int64_t rows = 1;  ///< Of one frame's value.
  std::int64_t frames = 1;
  bool is_per_frame = false;
};

}  // namespace pixfuse
