#include "primitives/window.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "primitives/types.hpp"

namespace pixfuse {
namespace {

std::int64_t total(const Taps& taps) {
  return std::accumulate(taps.begin(), taps.end(), std::int64_t{0});
}

}  // namespace

SumRange sum_range(const Linear& linear, std::int64_t max_sample) {
  if (const auto* separable = std::get_if<Separable>(&linear.weights)) {
    return {0, total(separable->row) * total(separable->column) * max_sample};
  }
  SumRange range;
  for (const std::int64_t tap : std::get<Dense>(linear.weights).taps) {
    (tap < 0 ? range.least : range.greatest) += tap * max_sample;
  }
  return range;
}

int disk_reach(int radius, int dy) {
  return static_cast<int>(std::sqrt(radius * radius - dy * dy));
}

Border with_neutral_fill(const Border& border, double neutral) {
  if (border.rule != BorderRule::shrink) return border;
  return {BorderRule::constant, {neutral, neutral, neutral, neutral}};
}

Border padding(const Linear& linear) { return with_neutral_fill(linear.border, 0); }

Border padding(const Rank& rank, Type type) {
  using Limits = std::numeric_limits<double>;
  const bool least = rank.keep == Rank::Keep::least;
  if (type == Type::f32) {
    return with_neutral_fill(rank.border, least ? Limits::quiet_NaN() : -Limits::infinity());
  }
  return with_neutral_fill(rank.border, least ? white(type) : 0);
}

}  // namespace pixfuse
