#include <algorithm>
#include <cmath>
#include <optional>

#include "steps/hidden_colours.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"
#include "steps/windows/kernel_sum.hpp"

namespace pixfuse::steps {
namespace {

/// With magnitudes up to this, sums of 16-bit samples, and the bias, stay within 63 bits.
constexpr double kLargestWeight = 0x1p44;
constexpr double kLargestOffset = 65'536;

/// A kernel over its divisor, in whole numbers.
struct Fraction {
  Numbers taps;
  double divisor = 1;
};

/// Whether it is a whole number, but for the error of writing decimals in binary.
bool nearly_whole(double value) {
  return std::abs(value - std::round(value)) <= std::abs(value) * 0x1p-48;
}

bool in_range(const Fraction& fraction) {
  return std::max(absolute_sum(fraction.taps), fraction.divisor) <= kLargestWeight;
}

Fraction rounded(const Numbers& taps, double scale, double divisor) {
  Fraction fraction{taps, divisor};
  for (double& tap : fraction.taps) tap = std::round(tap * scale);
  return fraction;
}

/// Moves the decimal point until all is whole. Taps of many decimals are better approximated: the
/// large weights that they would need are slow.
std::optional<Fraction> exact(const Numbers& taps, double divisor) {
  const auto whole_at = [&](double scale) {
    return std::all_of(taps.begin(), taps.end(),
                       [&](double tap) { return nearly_whole(tap * scale); });
  };
  const int most_decimals = whole_at(1) ? 9 : 3;
  double scale = std::copysign(1.0, divisor);
  for (int decimals = 0; decimals <= most_decimals; ++decimals, scale *= 10) {
    if (!nearly_whole(divisor * scale) || !whole_at(scale)) continue;
    Fraction fraction = rounded(taps, scale, std::round(divisor * scale));
    if (in_range(fraction)) return fraction;
  }
  return std::nullopt;
}

/// Takes the fewest fraction bits with which no image's result can be off by a quarter of a level.
std::optional<Fraction> approximate(const Numbers& taps, double divisor, Type type) {
  for (int bits = 0;; ++bits) {
    const double one = std::ldexp(1.0, bits);
    Fraction fraction = rounded(taps, one / divisor, one);
    if (!in_range(fraction)) return std::nullopt;
    double error = 0;
    for (std::size_t i = 0; i < taps.size(); ++i) {
      error += std::abs(fraction.taps[i] / one - taps[i] / divisor);
    }
    if (error * white(type) <= 0.25) return fraction;
  }
}

/// Weighing by alpha needs taps that add up to the divisor, and that to be at most 2^32.
Fraction as_blur(Fraction fraction) {
  const double sum = absolute_sum(fraction.taps);
  if (sum > 0x1p32) fraction = rounded(fraction.taps, 0x1p31 / sum, 1);
  fraction.divisor = absolute_sum(fraction.taps);
  return fraction;
}

double divisor_of(const Step& step) {
  if (step.has("divisor")) return step.get<double>("divisor");
  const double sum = intended_sum(step.get<Kernel>("kernel").taps);
  return sum == 0 ? 1 : sum;
}

void check_convolve(const Step& step) {
  check_border(step);
  if (divisor_of(step) == 0) step.refuse_value("divisor", "the divisor must not be 0");
}

/// Whether the result is a weighted mean.
bool is_blur(const Step& step) {
  const Numbers& taps = step.get<Kernel>("kernel").taps;
  const double divisor = divisor_of(step);
  return step.get<double>("offset") == 0 &&
         std::ranges::all_of(taps, [&](double tap) { return tap / divisor >= 0; }) &&
         std::abs(absolute_sum(taps) / std::abs(divisor) - 1) < 1e-9;
}

[[noreturn]] void refuse_taps(const Step& step) {
  step.refuse_value("kernel", "the taps are too large for a divisor of ", divisor_of(step),
                    "; scale them down, or give a larger divisor=");
}

Linear whole_filter(const Step& step, const Format& format, bool weigh_alpha) {
  const auto& kernel = step.get<Kernel>("kernel");
  auto fraction = exact(kernel.taps, divisor_of(step));
  if (!fraction) fraction = approximate(kernel.taps, divisor_of(step), format.type);
  if (!fraction) refuse_taps(step);
  if (weigh_alpha) fraction = as_blur(*fraction);
  const double bias = (step.get<double>("offset") + 0.5) * fraction->divisor;
  return {
      .reach = Reach::centred(kernel.width, kernel.height),
      .border = with_filled_hidden(border_of(step, format), format),
      .weights = Dense{Taps(fraction->taps.begin(), fraction->taps.end())},
      .bias = static_cast<std::int64_t>(nearly_whole(bias) ? std::round(bias) : std::floor(bias)),
      .divisor = static_cast<std::int64_t>(fraction->divisor),
      .weigh_alpha = weigh_alpha};
}

RealLinear real_filter(const Step& step, const Format& format, bool weigh_alpha) {
  const auto& kernel = step.get<Kernel>("kernel");
  // The sums of alpha must be positive, so the taps take the divisor's sign.
  const double sign = std::copysign(1.0, divisor_of(step));
  RealLinear linear{.reach = Reach::centred(kernel.width, kernel.height),
                    .border = with_filled_hidden(border_of(step, format), format),
                    .row = {},
                    .column = {},
                    .divisor = static_cast<float>(sign * divisor_of(step)),
                    .weigh_alpha = weigh_alpha};
  if (linear.divisor == 0) refuse_taps(step);
  for (const double tap : kernel.taps) linear.row.push_back(static_cast<float>(sign * tap));
  if (step.get<double>("offset") != 0)
    linear.offset = static_cast<float>(step.get<double>("offset"));
  return linear;
}

void lower_convolve(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  const Format format = graph.output();
  const bool weigh_alpha = format.alpha && is_blur(step);
  if (!weigh_alpha) graph.set_result(add_filled_hidden(graph, source));
  if (format.type == Type::f32) {
    graph.append(real_filter(step, format, weigh_alpha));
  } else {
    graph.append(whole_filter(step, format, weigh_alpha));
  }
  if (!weigh_alpha) restore_alpha(graph, source);
}

}  // namespace

Descriptor convolve_step() {
  return {
      .name = "convolve",
      .summary = "A weighted sum over a window, with any kernel",
      .formula =
          "sum(tap * v) / divisor + offset, rounded half up and saturated. The kernel is not "
          "mirrored, and is anchored at size / 2. Whole-number kernels, and those of up to "
          "three decimals, are exact. For others, each tap / divisor is rounded to the "
          "fewest binary places that keep every result within a quarter of a level before "
          "its rounding. f32 sums the products row by row. If the result is a weighted mean, alpha "
          "weighs the colours; otherwise alpha is kept.",
      .example = "convolve 1,2,1/2,4,2/1,2,1",
      .parameters = with_border(
          {
              {"kernel", kernel(), "rows are split by / or ;", Given::bare_always},
              {"divisor", any_number(),
               "by default the kernel's sum, or 1 if that is 0. A sum counts as 0 if rounding the "
               "taps to their written decimals explains it, and it is under 1% of their absolute "
               "sum"},
              {"offset", number(-kLargestOffset, kLargestOffset), "added after the division",
               Given::by_name, "0"},
          },
          BorderRule::mirror),
      .check = check_convolve,
      .lower = lower_convolve,
  };
}

}  // namespace pixfuse::steps
