// A weighted mean along one axis. A wide Gaussian of `u16` is two of these, with taps so fine that
// each executor has a kernel for them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>

#include "primitives/window.hpp"

namespace pixfuse {

/// A `Linear` window of one row or one column, whose result is rounded half up.
struct Line {
  static constexpr std::int64_t kTotal = 1 << 24;
  /// These two keep a CPU's taps within 16 signed bits, and its sums within 32.
  static constexpr std::int64_t kLargestTap = kTotal / 4;
  static constexpr int kMostTaps = 511;

  Taps taps;  ///< They add up to `kTotal`.
  bool is_row = true;
};

/// Nothing for any other window.
inline std::optional<Line> as_line(const Linear& linear) {
  const auto* separable = std::get_if<Separable>(&linear.weights);
  if (separable == nullptr || linear.weigh_alpha || linear.border.rule == BorderRule::shrink ||
      Line::kTotal % linear.divisor != 0 || linear.bias != linear.divisor / 2) {
    return std::nullopt;
  }
  const bool is_row = separable->column == Taps{1};
  if (!is_row && separable->row != Taps{1}) return std::nullopt;
  Taps taps = is_row ? separable->row : separable->column;
  if (std::accumulate(taps.begin(), taps.end(), std::int64_t{0}) != linear.divisor)
    return std::nullopt;
  // The planner may have cancelled a factor.
  for (std::int64_t& tap : taps) tap *= Line::kTotal / linear.divisor;
  if (std::ssize(taps) > Line::kMostTaps || std::ranges::max(taps) > Line::kLargestTap)
    return std::nullopt;
  return Line{std::move(taps), is_row};
}

}  // namespace pixfuse
