// The taps of a wide Gaussian, against the curve itself.
#include <cmath>
#include <numeric>

#include "core/fail.hpp"
#include "primitives/line.hpp"
#include "support/harness.hpp"

namespace pixfuse::test {
namespace {

/// SciPy's taps.
std::vector<double> true_curve(double sigma) {
  const int radius = static_cast<int>(std::lround(4 * sigma));
  std::vector<double> curve;
  for (int x = -radius; x <= radius; ++x) curve.push_back(std::exp(-0.5 * x * x / (sigma * sigma)));
  const double total = std::accumulate(curve.begin(), curve.end(), 0.0);
  for (double& height : curve) height /= total;
  return curve;
}

/// The image that is white where the kernel is too heavy, and black elsewhere, suffers most.
double worst_error_of_gaussian(double sigma) {
  const Graph graph = lowered(concat("gaussian ", sigma), {9, 9});
  const Linear& linear = *graph[graph.result()].as<Linear>();
  Taps taps = std::get<Separable>(linear.weights).row;
  const int radius = static_cast<int>(std::lround(4 * sigma));
  for (const bool in_front : {true, false})
    taps.insert(in_front ? taps.begin() : taps.end(), radius - linear.reach.left, 0);
  EXPECT_LE(std::ranges::max(taps), 255);

  const std::vector<double> curve = true_curve(sigma);
  double excess = 0;
  for (std::size_t y = 0; y < taps.size(); ++y) {
    for (std::size_t x = 0; x < taps.size(); ++x) {
      const double weight =
          static_cast<double>(taps[x] * taps[y]) / static_cast<double>(linear.divisor);
      excess += std::max(weight - curve[x] * curve[y], 0.0);
    }
  }
  return 255 * excess;
}

TEST(WideGaussian, NoImageIsOffByAWholeLevel) {
  for (int i = 0; i < 600; ++i) {
    const double sigma = 5.001 * std::pow(1.003, i);
    ASSERT_LT(worst_error_of_gaussian(sigma), 1) << sigma;
  }
  EXPECT_LT(worst_error_of_gaussian(250), 1);
}

// The rounding between the two axes may add half a level to what their taps are off by.
TEST(WideGaussian, NoImageOf16BitsIsOffByAWholeLevel) {
  for (int i = 0; i <= 1000; ++i) {
    const double sigma = 5.001 + 0.05 * i;
    const Graph graph = lowered(concat("gaussian ", sigma), {9, 9, 1, Type::u16});
    const std::vector<double> curve = true_curve(sigma);
    double excess = 0;
    for (const NodeId id : {graph[graph.result()].inputs[0], graph.result()}) {
      const Taps taps = as_line(*graph[id].as<Linear>()).value_or(Line{}).taps;
      ASSERT_EQ(taps.size(), curve.size()) << sigma;
      for (std::size_t x = 0; x < taps.size(); ++x)
        excess += std::max(static_cast<double>(taps[x]) / Line::kTotal - curve[x], 0.0);
    }
    ASSERT_LT(65535 * excess, 0.5) << sigma;
  }
}

}  // namespace
}  // namespace pixfuse::test
