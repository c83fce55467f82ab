#include "focus/curve.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace pixfuse::focus {
namespace {

/// The largest amount by which a value exceeds an earlier one.
template <class Iterator>
double largest_rise(Iterator from, Iterator to) {
  double rise = 0;
  for (double least = *from; from != to; ++from) {
    least = std::min(least, *from);
    rise = std::max(rise, *from - least);
  }
  return rise;
}

}  // namespace

std::size_t top_of(std::span<const double> scores) {
  double top = -HUGE_VAL;
  for (const double score : scores) {
    if (std::isfinite(score)) top = std::max(top, score);
  }
  std::vector<std::size_t> equals;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (scores[i] == top) equals.push_back(i);
  }
  return equals.empty() ? 0 : equals[(equals.size() - 1) / 2];
}

double floor_of(std::span<const double> scores) {
  std::vector<double> sorted(scores.begin(), scores.end());
  std::ranges::sort(sorted);
  return sorted[sorted.size() / 7];
}

double largest_reversal(std::span<const double> scores) {
  const std::size_t top = top_of(scores);
  const auto before = scores.first(top + 1);
  const auto after = scores.subspan(top);
  return std::max(largest_rise(before.rbegin(), before.rend()),
                  largest_rise(after.begin(), after.end()));
}

double roughness(std::span<const double> values) {
  if (values.size() < 3) return 0;
  // A short curve has too few third differences for a median.
  const int order = values.size() < 9 ? 2 : 3;
  const double gain = std::sqrt(order == 2 ? 6.0 : 20.0);
  std::vector<double> sizes(values.begin(), values.end());
  for (int pass = 0; pass < order; ++pass) {
    for (std::size_t i = 0; i + 1 < sizes.size(); ++i) sizes[i] -= sizes[i + 1];
    sizes.pop_back();
  }
  for (double& size : sizes) size = std::abs(size);
  std::ranges::sort(sizes);
  return sizes[sizes.size() / 2] / (kMedianOfHalfNormal * gain);
}

std::vector<double> logarithms(std::span<const double> scores) {
  const auto [least, most] = std::ranges::minmax(scores);
  const double lowest_allowed = std::max((most - least) / 1000, std::numeric_limits<double>::min());
  std::vector<double> logs;
  for (const double score : scores)
    logs.push_back(std::log(score - least + std::max(least, lowest_allowed)));
  return logs;
}

Parabola parabola_through(std::span<const double> x, std::span<const double> y, std::size_t first) {
  x = x.subspan(first, 3);
  y = y.subspan(first, 3);
  const double left_slope = (y[1] - y[0]) / (x[1] - x[0]);
  const double right_slope = (y[2] - y[1]) / (x[2] - x[1]);
  const double curvature = (left_slope - right_slope) / (x[2] - x[0]);
  if (!(curvature > 0)) return {x[1], 0};
  return {(x[0] + x[1]) / 2 + left_slope / (2 * curvature), curvature};
}

}  // namespace pixfuse::focus
