#include "steps/windows/gaussian.hpp"

#include <cmath>
#include <numeric>

#include "core/limits.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

constexpr int kLargestSigma = (kMaxWindowSide - 1) / 6;

/// The weights from the outermost to the centre. With their mirror images they add up to 1.
Numbers half_curve(std::int64_t size, std::optional<double> given_sigma) {
  Numbers curve;
  if (!given_sigma) {
    if (size == 3) curve = {64, 128};
    if (size == 5) curve = {16, 64, 96};
    if (size == 7) curve = {8, 28, 56, 72};
    if (size == 9) curve = {4, 13, 30, 51, 60};
  }
  if (curve.empty()) {
    const double sigma = given_sigma.value_or(0.15 * static_cast<double>(size) + 0.35);
    for (std::int64_t distance = size / 2; distance >= 0; --distance) {
      const double x = static_cast<double>(distance) / sigma;
      curve.push_back(std::exp(-0.5 * x * x));
    }
  }
  const double total = 2 * std::accumulate(curve.begin(), curve.end() - 1, 0.0) + curve.back();
  for (double& height : curve) height /= total;
  return curve;
}

template <class Tap, class Half>
std::vector<Tap> mirrored(const Half& half) {
  std::vector<Tap> taps(half.begin(), half.end());
  taps.insert(taps.end(), half.rbegin() + 1, half.rend());
  return taps;
}

/// Whole taps that add up to `one`.
Taps quantised(const Numbers& curve, std::int64_t one) {
  Taps half;
  double carried = 0;
  for (std::size_t i = 0; i + 1 < curve.size(); ++i) {
    const double wanted = curve[i] * static_cast<double>(one) + carried;
    carried = std::remainder(wanted, 1.0);  // ties to even, in any rounding mode
    half.push_back(static_cast<std::int64_t>(wanted - carried));
  }
  half.push_back(one - 2 * std::accumulate(half.begin(), half.end(), std::int64_t{0}));
  return mirrored<std::int64_t>(half);
}

void check_gaussian(const Step& step) {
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

void lower_gaussian(const Step& step, Graph& graph) {
  Gaussian gaussian{.border = border_of(step, graph.output())};
  if (step.has("sigma")) gaussian.sigma = step.get<double>("sigma");
  if (step.has("size")) gaussian.size = step.get<Size>("size");
  graph.append(gaussian_filter(step, gaussian, graph.output()));
}

}  // namespace

ValueType sigma_type() { return positive_number(kLargestSigma); }

Primitive gaussian_filter(const Step& step, const Gaussian& gaussian, const Format& format) {
  const int sigmas = format.type == Type::u8 ? 6 : 8;
  const std::int64_t side = std::llround(sigmas * gaussian.sigma.value_or(0) + 1) | 1;
  if (!gaussian.size && side > kMaxWindowSide) {
    step.refuse_value("sigma", "for ", to_string(format.type), " images sigma is at most ",
                      (kMaxWindowSide - 1) / sigmas, ", since a window is at most ", kMaxWindowSide,
                      " a side");
  }
  const Size size = gaussian.size.value_or(Size{side, side});
  const Numbers across = half_curve(size.width, gaussian.sigma);
  const Numbers down = half_curve(size.height, gaussian.sigma);
  if (format.type == Type::f32) {
    return RealLinear{.reach = centred_window(size),
                      .border = gaussian.border,
                      .row = mirrored<float>(across),
                      .column = mirrored<float>(down),
                      .weigh_alpha = format.alpha};
  }
  const std::int64_t one = white(format.type) + 1;
  return Linear{.reach = centred_window(size),
                .border = gaussian.border,
                .weights = Separable{quantised(across, one), quantised(down, one)},
                .bias = one * one / 2,
                .divisor = one * one,
                .weigh_alpha = format.alpha};
}

Descriptor gaussian_step() {
  return {
      .name = "gaussian",
      .summary = "Gaussian blur",
      .formula =
          "Taps are whole 256ths (65536ths for u16), quantised from the outermost inward, half to "
          "even, with "
          "each rounding error carried to the next; the centre takes the remainder. With no "
          "sigma, sizes 3 to 9 take, over 256, 64 128 64; 16 64 96 ...; 8 28 56 72 ...; and "
          "4 13 30 51 60 .... The result is rounded once, half up, after both axes. f32 takes the "
          "taps unquantised, and sums along the rows first. Alpha weighs the colours.",
      .example = "gaussian 1.5",
      .parameters = with_border(
          {
              {"sigma", sigma_type(), "in pixels; by default 0.15 size + 0.35", Given::bare},
              {"size", sides(kMaxWindowSide),
               "odd; by default round(6 sigma + 1) | 1, with 8 sigma for u16 and f32"},
          },
          BorderRule::mirror),
      .check = check_gaussian,
      .lower = lower_gaussian,
  };
}

}  // namespace pixfuse::steps
