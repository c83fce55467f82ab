#include "primitives/window.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "core/fail.hpp"
#include "core/overloaded.hpp"
#include "primitives/types.hpp"
#include "primitives/wording.hpp"

namespace pixfuse {
namespace {

std::int64_t total(const Taps& taps) {
  return std::accumulate(taps.begin(), taps.end(), std::int64_t{0});
}

template <class Weights>
double total_weight(const Weights& weights) {
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

/// Whether the weights add up to the divisor, but for their own rounding.
bool is_mean(double weight, double divisor) { return std::abs(weight / divisor - 1) < 1e-3; }

/// `shrink` becomes the constant that leaves a sum or a rank unchanged.
Border with_neutral_fill(const Border& border, double neutral) {
  if (border.rule != BorderRule::shrink) return border;
  return {BorderRule::constant, {neutral, neutral, neutral, neutral}};
}

std::string window_text(const Reach& reach, const Border& border) {
  return concat(reach.width(), 'x', reach.height(), ", border ", to_string(border.rule));
}

std::string linear_text(const auto& linear, bool dense) {
  return concat("linear window: ", dense ? "dense " : "separable ",
                window_text(linear.reach, linear.border), by_alpha(linear.weigh_alpha));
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

Traits traits_of(const Linear& linear, const Format& input) {
  const double weight = std::visit(
      Overloaded{
          [](const Dense& dense) { return total_weight(dense.taps); },
          [](const Separable& each) { return total_weight(each.row) * total_weight(each.column); },
      },
      linear.weights);
  // A bias below the divisor only rounds.
  const bool averages = is_mean(weight, static_cast<double>(linear.divisor)) && !linear.absolute &&
                        linear.bias >= 0 && linear.bias < linear.divisor;
  return Traits::window(input, averages ? Effect::averaged : Effect::computed, linear.reach,
                        with_neutral_fill(linear.border, 0));
}

std::string description_of(const Linear& linear) {
  return linear_text(linear, std::holds_alternative<Dense>(linear.weights));
}

Traits traits_of(const RealLinear& linear, const Format& input) {
  const double down = linear.column.empty() ? 1 : total_weight(linear.column);
  const bool averages =
      is_mean(total_weight(linear.row) * down, linear.divisor) && linear.offset == 0;
  return Traits::window(input, averages ? Effect::averaged : Effect::computed, linear.reach,
                        with_neutral_fill(linear.border, 0));
}

std::string description_of(const RealLinear& linear) {
  return linear_text(linear, linear.column.empty());
}

Traits traits_of(const LocalThreshold& threshold, const Format& input) {
  return Traits::window(with_type(input, Type::u8), Effect::compared, threshold.reach,
                        threshold.border);
}

std::string description_of(const LocalThreshold& threshold) {
  return concat("linear window: mask by the mean and deviation of ",
                window_text(threshold.reach, threshold.border));
}

Traits traits_of(const Rank& rank, const Format& input) {
  using Limits = std::numeric_limits<double>;
  const bool is_real = input.type == Type::f32;
  const double last = is_real ? Limits::quiet_NaN() : white(input.type);
  const double first = is_real ? -Limits::infinity() : 0;
  return Traits::window(
      input, Effect::picked, rank.reach,
      with_neutral_fill(rank.border, rank.keep == Rank::Keep::least ? last : first));
}

std::string description_of(const Rank& rank) {
  return concat("rank window: ", name_of(rank.keep, "least", "greatest", "median"),
                rank.disk ? " of a disk in " : " of ", window_text(rank.reach, rank.border));
}

}  // namespace pixfuse
