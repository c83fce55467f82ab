#pragma once

#include <algorithm>
#include <cmath>

#include "cpu/stages/estimates.hpp"
#include "cpu/stages/rows/padded_rows.hpp"

namespace pixfuse::cpu {

/// The buffers that windows are made of, by the bytes of their numbers.
class WindowParts {
 public:
  explicit WindowParts(const Extent& extent)
      : extent_(extent), window_(extent.node, extent.input) {}

  [[nodiscard]] const Window& window() const { return window_; }
  [[nodiscard]] double width() const { return window_.x.side(); }
  [[nodiscard]] double height() const { return window_.y.side(); }
  [[nodiscard]] double covered() const {
    return std::max(extent_.columns + width(), extent_.input_columns + window_.x.before);
  }
  /// So many rows, or as many as the image has.
  [[nodiscard]] double within_image(double rows) const {
    const bool wraps = window_.y.rule == BorderRule::wrap;
    return std::min(rows, real(extent_.input.height) * (wraps ? 2 : 1));
  }

  /// `WindowRows`, with its row of the fill.
  [[nodiscard]] double recent_rows(double bytes) const {
    return extent_.rows(within_image(window_.y.depth()) + 1, extent_.input_columns, bytes);
  }

  /// `PaddedRow`, which has a move for each sample of its borders.
  [[nodiscard]] double padded_row(double bytes) const {
    return extent_.rows(1, covered(), bytes) + extent_.rows(1, width(), 2 * sizeof(Index));
  }

  /// `PaddedRows`, which pads both ends of so many rows.
  [[nodiscard]] double padded_ends(double rows, double bytes) const {
    constexpr double kObjectAndSlack = 3 << 10;
    const double end = 3 * width() + 2 * kLeastRun + kLeastMiddle;
    return 2 * rows *
           (extent_.rows(1, end, bytes) + extent_.rows(1, width(), 2 * sizeof(Index)) +
            kObjectAndSlack);
  }

  [[nodiscard]] double ladder(double bytes) const {
    return extent_.rows(std::floor(std::log2(width()) / 2), covered(), bytes);
  }

  /// Sums of integers, with a weight, a place and a pointer for each tap.
  [[nodiscard]] double separable_sums(double row_bytes, double sum_bytes, bool equal_taps) const {
    constexpr double kBytesPerTap = 48;
    return recent_rows(row_bytes) + padded_row(sum_bytes) + extent_.rows(4, covered(), sum_bytes) +
           (equal_taps ? ladder(sum_bytes) : 0) + kBytesPerTap * (width() + height());
  }

  [[nodiscard]] double real_separable_sums(double bytes) const {
    return recent_rows(bytes) + extent_.rows(7, covered(), bytes) + padded_ends(1, bytes) +
           3 * sizeof(f64) * (width() + height());
  }

  [[nodiscard]] double dense_sums(double row_bytes, double sum_bytes) const {
    constexpr double kBytesPerTap = 192;  // while `TwinWeights` sorts them
    constexpr double kPartsBytes = 64 << 10;
    return recent_rows(row_bytes) + padded_row(row_bytes) + kPartsBytes +
           extent_.rows(height() + 5, covered(), sum_bytes) + kBytesPerTap * width() * height();
  }

 private:
  Extent extent_;
  Window window_;
};

}  // namespace pixfuse::cpu
