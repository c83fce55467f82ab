#include "support/tolerance.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "support/canvas.hpp"

namespace pixfuse::test {
namespace {

/// Of the finite samples.
double mean_square(const ConstView& frame) {
  const Format& format = frame.format();
  const std::int64_t row = format.width * format.channels;
  double sum = 0;
  for (std::int64_t y = 0; y < format.height; ++y) {
    for (std::int64_t i = 0; i < row; ++i) {
      const double sample = sample_at(frame.row(y), i, format.type);
      if (std::isfinite(sample)) sum += sample * sample;
    }
  }
  return sum / static_cast<double>(row * format.height);
}

/// A value is the size of its terms unless they cancel.
bool agree(Summary::Kind kind, std::size_t index, double square, double actual, double expected) {
  const auto within = [](double a, double b, double terms) {
    return std::abs(a - b) <= 1e-9 * std::max(std::abs(b), terms);
  };
  if (!std::isfinite(expected)) return false;
  switch (kind) {
    case Summary::Kind::stats:
      if (index % 4 == 3) return within(actual * actual, expected * expected, square);
      return index % 4 == 2 && within(actual, expected, std::sqrt(square));
    case Summary::Kind::variance:
    case Summary::Kind::vollath: return within(actual, expected, square);
    case Summary::Kind::normalized_variance: return within(actual, expected, std::sqrt(square));
    default: return within(actual, expected, 0);
  }
}

}  // namespace

std::string value_difference(const Graph& graph, const ConstView& measured,
                             const std::vector<double>& actual,
                             const std::vector<double>& expected) {
  const std::size_t count = graph.value_names().size();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]))) continue;
    const Summary& summary = *graph[*graph.measurement()].as<Summary>();
    const auto frame = static_cast<std::int64_t>(i / count);
    if (summary.real &&
        agree(summary.kind, i, mean_square(measured.frame(frame)), actual[i], expected[i]))
      continue;
    return concat("frame ", frame, ", ", graph.value_names()[i % count], " is ", actual[i],
                  ", not ", expected[i]);
  }
  return "";
}

}  // namespace pixfuse::test
