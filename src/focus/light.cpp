#include "focus/light.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "focus/curve.hpp"

namespace pixfuse::focus {
namespace {

constexpr std::size_t kFewestToCompare = 7;
/// How many times smoother the undivided curve must be, to be believed instead.
constexpr double kClearlySmoother = 1.5;
/// The ratio of the best frame's score to the worst's that makes a peak real: under a steady lamp,
/// and under any.
constexpr double kLeastRise = 1.05;
constexpr double kAmpleRise = 1.5;

/// Unlike `roughness`, it counts a single jump in full.
double jaggedness(std::span<const double> scores) {
  const std::vector<double> y = logarithms(scores);
  double sum = 0;
  for (std::size_t i = 0; i + 3 < y.size(); ++i)
    sum += std::abs(y[i + 3] - 3 * y[i + 2] + 3 * y[i + 1] - y[i]);
  return sum;
}

}  // namespace

FocusResult judge_with_levels(std::span<const double> scores, std::span<const double> levels) {
  FocusResult result = judge_focus(scores);
  const auto positive = [](double value) { return std::isfinite(value) && value > 0; };
  if (!std::ranges::all_of(scores, positive) || !std::ranges::all_of(levels, positive))
    return result;

  const double mean_level =
      std::accumulate(levels.begin(), levels.end(), 0.0) / static_cast<double>(levels.size());
  std::vector<double> undivided;
  for (std::size_t i = 0; i < scores.size(); ++i)
    undivided.push_back(scores[i] * std::pow(levels[i] / mean_level, 2));

  if (scores.size() >= kFewestToCompare && top_of(undivided) != top_of(scores) &&
      kClearlySmoother * jaggedness(undivided) < jaggedness(scores)) {
    result = judge_focus(undivided);
    result.stray_light = true;
  }

  // Focus raises both curves. In an empty field they only follow the lamp, and at least one of
  // them rises by less than the square of its change.
  const auto worst = std::ranges::min_element(result.scores) - result.scores.begin();
  const double lamp = std::pow(levels[result.best] / levels[worst], 2);
  const double enough = std::min(kLeastRise * std::max(lamp, 1 / lamp), kAmpleRise);
  const auto rises = [&](std::span<const double> curve) {
    return curve[result.best] >= enough * curve[worst];
  };
  if (result.status != FocusStatus::flat && !(rises(scores) && rises(undivided))) {
    result.status = FocusStatus::weak;
    result.rivals.clear();
  }
  return result;
}

}  // namespace pixfuse::focus
