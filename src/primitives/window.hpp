// Primitives whose result at a pixel depends on a rectangle around it, channel by channel.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "pixfuse/format.hpp"
#include "primitives/border.hpp"
#include "primitives/scalar/blends.hpp"
#include "primitives/traits.hpp"

namespace pixfuse {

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

/// For integer images: `floor((sum of weight * sample + bias) / divisor)`, saturated. The sum is
/// exact, and with the bias it fits 63 bits.
///
/// The `shrink` border comes only with separable weights that are all 1. It gives
/// `(sum + n / 2) / n` over the `n` pixels inside, which away from the edges is the formula above.
struct Linear {
  Reach reach;
  Border border;
  std::variant<Dense, Separable> weights;
  std::int64_t bias = 0;
  std::int64_t divisor = 1;  ///< Positive.
  bool absolute = false;     ///< Whether the sum loses its sign first. Only with `Dense` weights.
  /// Whether colours are `scalar::weighted_colour`s. Then no weight is negative, and they add up to
  /// the divisor, which is at most 2^32 for `u16`, and 2^46 for `u8`.
  bool weigh_alpha = false;
  /// Whether the next call may bring other weights. A GPU then picks a kernel that suits them all.
  bool weights_change = false;
};

/// The same for `f32`: `sum / divisor + offset`, in single precision. A sum starts as its first
/// product, and takes the others in order, those of zero weights too. Separable weights sum along
/// each row, and then down those sums.
///
/// The `shrink` border comes only with separable weights that are all 1. It pads with 0, and takes
/// the number of pixels inside as the divisor.
struct RealLinear {
  Reach reach;
  Border border;
  std::vector<float> row;  ///< Without `column`, all the weights, row by row.
  std::vector<float> column;
  float divisor = 1;
  float offset = -0.0F;      ///< -0 adds nothing, even to -0.
  bool weigh_alpha = false;  ///< Whether colours are `scalar::real_weighted_colour`s.
};

/// A `u8` mask, by Sauvola's test. Integer sums are exact. Those of `f32` are doubles, in the order
/// of `RealLinear`.
struct LocalThreshold {
  Reach reach;
  Border border;  ///< Never `shrink`.
  scalar::Sauvola test;
};

/// One sample of the window, in the order of `scalar::rank_key`. The median of an even number is
/// the upper of the middle two, and has neither a disk nor the `shrink` border.
struct Rank {
  enum class Keep { least, greatest, median };

  Reach reach;
  Border border;
  Keep keep = Keep::least;
  bool disk = false;  ///< Then the reach is one radius all round, and holds `dx² + dy² <= radius²`.
};

struct SumRange {
  std::int64_t least = 0;
  std::int64_t greatest = 0;
};

/// Bounds on the weighted sum, without the bias, for samples from 0 to `max_sample`.
SumRange sum_range(const Linear& linear, std::int64_t max_sample);

/// How far a disk reaches to each side, `dy` rows from its centre.
int disk_reach(int radius, int dy);

Traits traits_of(const Linear& linear, const Format& input);
std::string description_of(const Linear& linear);
Traits traits_of(const RealLinear& linear, const Format& input);
std::string description_of(const RealLinear& linear);
Traits traits_of(const LocalThreshold& threshold, const Format& input);
std::string description_of(const LocalThreshold& threshold);
Traits traits_of(const Rank& rank, const Format& input);
std::string description_of(const Rank& rank);

}  // namespace pixfuse
