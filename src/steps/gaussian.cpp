#include <cmath>
#include <numeric>
#include <optional>

#include "core/limits.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

constexpr std::int64_t kOne = 256;  // the taps of one axis add up to this
constexpr int kLargestSigma = (kMaxWindowSide - 1) / 6;

/// The taps left of the centre, outermost first.
Taps side_taps(std::int64_t size, std::optional<double> given_sigma) {
  if (!given_sigma) {
    if (size == 3) return {64};
    if (size == 5) return {16, 64};
    if (size == 7) return {8, 28, 56};
    if (size == 9) return {4, 13, 30, 51};
  }
  const double sigma = given_sigma.value_or(0.15 * static_cast<double>(size) + 0.35);
  std::vector<double> curve;
  for (std::int64_t distance = size / 2; distance > 0; --distance) {
    const double x = static_cast<double>(distance) / sigma;
    curve.push_back(std::exp(-0.5 * x * x));
  }
  const double total = 2 * std::accumulate(curve.begin(), curve.end(), 0.0) + 1;

  Taps taps;
  double carried = 0;
  for (const double height : curve) {
    const double wanted = height / total * kOne + carried;
    carried = std::remainder(wanted, 1.0);  // ties to even, in any rounding mode
    taps.push_back(static_cast<std::int64_t>(wanted - carried));
  }
  return taps;
}

Taps axis_taps(std::int64_t size, std::optional<double> sigma) {
  const Taps side = side_taps(size, sigma);
  Taps taps = side;
  taps.push_back(kOne - 2 * std::accumulate(side.begin(), side.end(), std::int64_t{0}));
  taps.insert(taps.end(), side.rbegin(), side.rend());
  return taps;
}

void check(const Step& step) {
  check_border(step);
  if (!step.has("size")) {
    if (!step.has("sigma")) step.refuse("gaussian needs a sigma, as in 'gaussian 2', or size=");
    return;
  }
  const auto& size = step.get<Size>("size");
  if (size.width % 2 == 0 || size.height % 2 == 0) {
    step.refuse_value("size", "the size of gaussian must be odd");
  }
}

void lower(const Step& step, Graph& graph) {
  std::optional<double> sigma;
  if (step.has("sigma")) sigma = step.get<double>("sigma");
  const std::int64_t side = std::llround(6 * sigma.value_or(0) + 1) | 1;
  const Size size = step.has("size") ? step.get<Size>("size") : Size{side, side};
  graph.append(
      Linear{.reach = centred_window(size),
             .border = border_of(step, graph.output()),
             .weights = Separable{axis_taps(size.width, sigma), axis_taps(size.height, sigma)},
             .bias = kOne * kOne / 2,
             .divisor = kOne * kOne});
}

}  // namespace

Descriptor gaussian_step() {
  return {
      .name = "gaussian",
      .summary = "Gaussian blur",
      .formula =
          "Taps are whole 256ths, quantised from the outermost inward, half to even, with "
          "each rounding error carried to the next; the centre takes the remainder. With no "
          "sigma, sizes 3 to 9 take 64 128 64; 16 64 96 ...; 8 28 56 72 ...; and "
          "4 13 30 51 60 .... The result is rounded once, half up, after both axes.",
      .example = "gaussian 1.5",
      .parameters = with_border(
          {
              {"sigma", positive_number(kLargestSigma), "in pixels; by default 0.15 size + 0.35",
               Given::bare},
              {"size", window_size(), "odd; by default round(6 sigma + 1), or the next odd number"},
          },
          BorderRule::mirror),
      .check = check,
      .lower = lower,
  };
}

}  // namespace pixfuse::steps
