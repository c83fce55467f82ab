// Primitives whose result at a pixel depends on a rectangle around it, channel by channel.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "primitives/border.hpp"

namespace pixfuse {

/// The region rule: the result at (x, y) reads columns `x - left` to `x + right` and rows
/// `y - top` to `y + bottom`, ends included.
struct Reach {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  /// A window anchored at `size / 2`.
  static constexpr Reach centred(int width, int height) {
    return {width / 2, height / 2, (width - 1) / 2, (height - 1) / 2};
  }

  /// The window turned by half a circle about its anchor. Only even sizes change.
  [[nodiscard]] constexpr Reach reflected() const { return {right, bottom, left, top}; }

  [[nodiscard]] constexpr int width() const { return left + 1 + right; }
  [[nodiscard]] constexpr int height() const { return top + 1 + bottom; }
};

using Taps = std::vector<std::int64_t>;

/// A weight for each position of the window, row by row.
struct Dense {
  Taps taps;
};

/// The weight at (i, j) is `row[i] * column[j]`. No factor is negative.
struct Separable {
  Taps row;
  Taps column;
};

/// `floor((sum of weight * sample + bias) / divisor)`, saturated. The sum is exact, and with the
/// bias it fits 63 bits.
///
/// The `shrink` border comes only with separable weights that are all 1. It gives
/// `(sum + n / 2) / n` over the `n` pixels inside, which away from the edges is the formula above.
struct Linear {
  Reach reach;
  Border border;
  std::variant<Dense, Separable> weights;
  std::int64_t bias = 0;
  std::int64_t divisor = 1;  ///< Positive.
};

/// The least or greatest sample in the window.
struct Rank {
  enum class Keep { least, greatest };

  Reach reach;
  Border border;
  Keep keep = Keep::least;
};

struct SumRange {
  std::int64_t least = 0;
  std::int64_t greatest = 0;
};

/// Bounds on the weighted sum, without the bias, for samples from 0 to `max_sample`.
SumRange sum_range(const Linear& linear, std::int64_t max_sample);

/// What to put around a `u8` image so that the window needs no edge case. `shrink` becomes the
/// constant that leaves a sum or a rank unchanged.
Border padding(const Linear& linear);
Border padding(const Rank& rank);

}  // namespace pixfuse
