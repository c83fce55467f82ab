// Where the samples of a row of patches come from.
#pragma once

namespace pixfuse::scalar {

/// The image is cut into squares of `size` pixels, and those are grouped in squares of `merge`. Row
/// `i` of the result is the `i`th patch, counting group by group, and row by row within each and
/// among them. It holds each channel in turn, `repeat` times, as rows of `size` samples.
struct alignas(8) Patching {
  struct Place {
    int x;
    int y;
    int channel;
  };

  /// Of the first sample of a patch.
  [[nodiscard]] Place origin(int row) const {
    const int group = row / (merge * merge);
    const int within = row % (merge * merge);
    return {(group % groups_across * merge + within % merge) * size,
            (group / groups_across * merge + within / merge) * size, 0};
  }

  /// Of a sample, from the origin of its patch.
  [[nodiscard]] Place offset(int column) const {
    return {column % size, column / size % size, column / (size * size * repeat)};
  }

  int size;
  int merge;
  int repeat;
  int groups_across;
};

}  // namespace pixfuse::scalar
