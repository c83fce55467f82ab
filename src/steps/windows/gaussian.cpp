#include "steps/windows/gaussian.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/limits.hpp"
#include "primitives/line.hpp"
#include "steps/points/cast.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

constexpr int kLargestSigma = (kMaxWindowSide - 1) / 6;

/// OpenCV's taps add up to 256 for `u8`. A wider curve than this gets so few steps of height that
/// fine patterns survive the blur.
constexpr double kLargestCoarseSigma = 5;

/// Up to this side, the taps of two `Line`s are off by under half a level of `u16`. The rounding
/// between them takes the other half.
constexpr std::int64_t kLongestLine = 441;

double sigma_for(std::int64_t size, std::optional<double> given_sigma) {
  return given_sigma.value_or(0.15 * static_cast<double>(size) + 0.35);
}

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
    const double sigma = sigma_for(size, given_sigma);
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

/// OpenCV's whole taps, which add up to `one`.
Taps coarse_taps(const Numbers& curve, std::int64_t one) {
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

/// Whole taps that add up to an even `one`. Rounding by the largest remainder leaves the least
/// error that this total allows.
Taps nearest_taps(const Numbers& curve, std::int64_t one) {
  const auto total = static_cast<double>(one);
  Taps half;
  for (const double height : curve) half.push_back(static_cast<std::int64_t>(height * total));
  half.back() += half.back() % 2;  // the others come in pairs, and the total is even
  const std::int64_t so_far =
      2 * std::accumulate(half.begin(), half.end(), std::int64_t{0}) - half.back();

  std::vector<std::size_t> order(half.size() - 1);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return std::fmod(curve[i] * total, 1.0); });
  order.resize((one - so_far) / 2);
  for (const std::size_t i : order) ++half[i];
  return mirrored<std::int64_t>(half);
}

/// Taps that use the whole of a byte, as a GPU's tensor cores take them. They add up to some 640
/// sigma, so the curve has as many steps of height at any width. No image's result can be off by a
/// whole level before it is rounded.
Taps byte_taps(const Numbers& curve) {
  constexpr std::int64_t kMultiple = 512;  // lets a GPU divide by dropping bytes
  const auto multiples = static_cast<std::int64_t>(254.9 / curve.back() / kMultiple);
  return nearest_taps(curve, kMultiple * std::max<std::int64_t>(multiples, 1));
}

bool is_fine(const Gaussian& gaussian, std::int64_t size) {
  return !gaussian.like_opencv && sigma_for(size, gaussian.sigma) > kLargestCoarseSigma;
}

Size window_of(const Step& step, const Gaussian& gaussian, Type type) {
  if (gaussian.size) return *gaussian.size;
  const double sigma = *gaussian.sigma;
  const int sigmas = type == Type::u8 ? 6 : 8;
  std::int64_t side = std::llround(sigmas * sigma + 1) | 1;
  if (side > kMaxWindowSide) {
    step.refuse_value("sigma", "for ", to_string(type), " images sigma is at most ",
                      (kMaxWindowSide - 1) / sigmas, ", since a window is at most ", kMaxWindowSide,
                      " a side");
  }
  // SciPy's window. What lies beyond 3 sigma is worth more than a level of `u8`.
  if (is_fine(gaussian, side))
    side = std::min<std::int64_t>(2 * std::llround(4 * sigma) + 1, kMaxWindowSide);
  return {side, side};
}

RealLinear real_gaussian(const Gaussian& gaussian, const Size& size, bool weigh_alpha) {
  return {.reach = centred_window(size),
          .border = gaussian.border,
          .row = mirrored<float>(half_curve(size.width, gaussian.sigma)),
          .column = mirrored<float>(half_curve(size.height, gaussian.sigma)),
          .weigh_alpha = weigh_alpha};
}

Linear whole_gaussian(const Gaussian& gaussian, const Size& size, const Format& format) {
  std::int64_t divisor = 1;
  const auto taps = [&](std::int64_t side) {
    const Numbers curve = half_curve(side, gaussian.sigma);
    Taps whole =
        is_fine(gaussian, side) ? byte_taps(curve) : coarse_taps(curve, white(format.type) + 1);
    // The tails of the default window round to 0, and would only widen the halo.
    if (is_fine(gaussian, side) && !gaussian.size) std::erase(whole, 0);
    divisor *= std::accumulate(whole.begin(), whole.end(), std::int64_t{0});
    return whole;
  };
  Separable weights{taps(size.width), taps(size.height)};
  return {.reach = centred_window({std::ssize(weights.row), std::ssize(weights.column)}),
          .border = gaussian.border,
          .weights = std::move(weights),
          .bias = divisor / 2,
          .divisor = divisor,
          .weigh_alpha = format.alpha,
          .weights_change = gaussian.sigma_changes};
}

/// Sums over both axes at once would need 64 bits, which are slow on every executor.
NodeId add_gaussian_lines(const Gaussian& gaussian, const Size& size, Graph& graph, NodeId image) {
  for (const Size& line : {Size{size.width, 1}, Size{1, size.height}}) {
    const std::int64_t side = line.width * line.height;
    if (side == 1) continue;
    Separable weights{{1}, {1}};
    (line.width > 1 ? weights.row : weights.column) =
        nearest_taps(half_curve(side, gaussian.sigma), Line::kTotal);
    image = graph.add(Linear{.reach = centred_window(line),
                             .border = gaussian.border,
                             .weights = std::move(weights),
                             .bias = Line::kTotal / 2,
                             .divisor = Line::kTotal},
                      {image});
  }
  return image;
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
  Gaussian gaussian{.border = border_of(step, graph.output()),
                    .like_opencv = step.has("like"),
                    .sigma_changes = step.is_variable("sigma")};
  if (step.has("sigma")) gaussian.sigma = step.get<double>("sigma");
  if (step.has("size")) gaussian.size = step.get<Size>("size");
  graph.set_result(add_gaussian(step, gaussian, graph, graph.result()));
}

}  // namespace

ValueType sigma_type() { return positive_number(kLargestSigma); }

ParameterSpec like_parameter() {
  return {"like", word({"opencv"}),
          "keeps OpenCV's taps above a sigma of 5 too: faster, but off by several levels on fine "
          "patterns"};
}

NodeId add_gaussian(const Step& step, const Gaussian& gaussian, Graph& graph, NodeId image) {
  const Format format = graph[image].format;
  const Size size = window_of(step, gaussian, format.type);
  if (format.type == Type::f32)
    return graph.add(real_gaussian(gaussian, size, format.alpha), {image});
  const std::int64_t side = std::max(size.width, size.height);
  if (format.type == Type::u16 && is_fine(gaussian, side)) {
    if (!format.alpha && side <= kLongestLine)
      return add_gaussian_lines(gaussian, size, graph, image);
    const NodeId blurred =
        graph.add(real_gaussian(gaussian, size, format.alpha), {add_cast(graph, image, Type::f32)});
    return add_cast(graph, blurred, Type::u16);
  }
  return graph.add(whole_gaussian(gaussian, size, format), {image});
}

Descriptor gaussian_step() {
  return {
      .name = "gaussian",
      .summary = "Gaussian blur",
      .formula =
          "Up to a sigma of 5 it is OpenCV's. Taps are whole 256ths (65536ths for u16), quantised "
          "from the outermost inward, half to even, with each rounding error carried to the next; "
          "the centre takes the remainder. With no sigma, sizes 3 to 9 take, over 256, 64 128 64; "
          "16 64 96 ...; 8 28 56 72 ...; and 4 13 30 51 60 .... The result is rounded once, half "
          "up, after both axes. f32 takes the taps unquantised, and sums along the rows first. "
          "Alpha weighs the colours.\n"
          "Above 5 it is within 1 of SciPy's. The taps of u8 then add up to the greatest multiple "
          "of 512 that leaves the centre below 254.9, and are rounded by the largest remainder. "
          "Those of u16 add up to 2^24, and the result is rounded after the rows and again after "
          "the columns; with alpha, or a side over 441, u16 is blurred as f32.",
      .example = "gaussian 1.5",
      .parameters = with_border(
          {
              {"sigma", sigma_type(), "in pixels; by default 0.15 size + 0.35", Given::bare},
              {"size", sides(kMaxWindowSide),
               "odd; by default round(6 sigma + 1) | 1, with 8 sigma for u16 and f32. Above a "
               "sigma of 5, 2 round(4 sigma) + 1"},
              like_parameter(),
          },
          BorderRule::mirror),
      .check = check_gaussian,
      .lower = lower_gaussian,
  };
}

}  // namespace pixfuse::steps
