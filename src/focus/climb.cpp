// Brent's method steps to the vertex of a parabola through three samples. That is quick on the way
// up, but at the top its samples crowd together, where they differ by little more than noise. So
// once the vertex has a sample, the next ones go on the flanks, where the slope tells the position,
// and a least-squares parabola says both where the peak is and how well that is known.
#include "focus/climb.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <vector>

#include "focus/curve.hpp"

namespace pixfuse::focus {
namespace {

// Drops from the top, in the logarithm of the score.
constexpr double kCapDrop = 0.5;     ///< Lower samples are off the parabola.
constexpr double kFlankDrop = 0.25;  ///< The lowest that a flank is sampled.
constexpr double kClearDrop = 0.05;  ///< More than noise.

constexpr double kAssumedNoise = 0.005;
constexpr double kLeastNoise = 0.0005;
constexpr std::size_t kFewestFitted = 5;
constexpr std::size_t kFewestForNoise = 12;
/// Lenses blur faster on one side of focus than on the other. This moves a fitted vertex by about
/// this share of its samples' distance, and leaves no trace in the residuals.
constexpr double kLopsidedness = 0.1;

/// Positions are in tolerances, and rise. Heights are logarithms.
struct Hill {
  std::vector<double> x;
  std::vector<double> y;
};

struct Fit {
  Parabola parabola;
  double noise;
  double error;  ///< A bound on that of the vertex.
};

/// Close to the quantile of Student's t that leaves 1% in each tail.
double confidence_factor(double freedom) {
  return 2.33 + 3.2 / freedom + 12 / std::pow(freedom, 2);
}

/// By polynomials that are orthogonal over the samples, whose coefficients have independent errors.
std::optional<Fit> fit_parabola(const Hill& hill, std::span<const std::size_t> chosen, double least_noise) {
  const auto count = static_cast<double>(chosen.size());
  const auto sum = [&](auto term) {
    double total = 0;
    for (const std::size_t i : chosen) total += term(hill.x[i], hill.y[i]);
    return total;
  };
  const double centre = sum([](double x, double) { return x; }) / count;
  const double linear_norm = sum([&](double x, double) { return std::pow(x - centre, 2); });
  const double skew = sum([&](double x, double) { return std::pow(x - centre, 3); }) / linear_norm;
  const auto square = [&](double x) {
    return (x - centre) * (x - centre - skew) - linear_norm / count;
  };
  const double square_norm = sum([&](double x, double) { return std::pow(square(x), 2); });
  const double mean = sum([](double, double y) { return y; }) / count;
  const double slope = sum([&](double x, double y) { return (x - centre) * y; }) / linear_norm;
  const double curvature = -sum([&](double x, double y) { return square(x) * y; }) / square_norm;
  if (!(curvature > 0)) return std::nullopt;

  const double misfit = sum([&](double x, double y) {
    return std::pow(y - mean - slope * (x - centre) + curvature * square(x), 2);
  });
  const double noise = std::max(std::sqrt(misfit / (count - 3)), least_noise);
  const double lean = slope / curvature;
  const double deviation =
      noise / (2 * curvature) * std::sqrt(1 / linear_norm + lean * lean / square_norm);
  const double bias = kLopsidedness * std::sqrt(linear_norm / count);
  return Fit{{centre + (skew + lean) / 2, curvature},
             noise,
             std::hypot(confidence_factor(count - 3) * deviation, bias)};
}

/// The noise that all the samples on the cap show, so that a few which happen to agree are not
/// believed. Unlike the residuals of a parabola, it is not raised by the hill's shape.
double shown_noise(const Hill& hill, std::span<const std::size_t> cap) {
  if (cap.size() < kFewestForNoise) return kLeastNoise;
  std::vector<double> squares;
  for (const std::size_t i : cap.subspan(1, cap.size() - 2)) {
    const double share = (hill.x[i] - hill.x[i - 1]) / (hill.x[i + 1] - hill.x[i - 1]);
    const double off_line = hill.y[i] - std::lerp(hill.y[i - 1], hill.y[i + 1], share);
    squares.push_back(off_line * off_line / (1 + share * share + (1 - share) * (1 - share)));
  }
  std::ranges::sort(squares);
  return std::max(std::sqrt(squares[squares.size() / 2]) / kMedianOfHalfNormal, kLeastNoise);
}

/// Few samples follow the hill's true shape, and many average out noise. The errors decide.
std::optional<Fit> best_fit(const Hill& hill, std::size_t top) {
  std::vector<std::size_t> nearest(hill.x.size());
  std::iota(nearest.begin(), nearest.end(), 0);
  std::erase_if(nearest, [&](std::size_t i) { return hill.y[i] < hill.y[top] - kCapDrop; });
  const double noise = shown_noise(hill, nearest);
  std::ranges::stable_sort(nearest, {},
                           [&](std::size_t i) { return std::abs(hill.x[i] - hill.x[top]); });
  std::optional<Fit> best;
  for (std::size_t count = kFewestFitted; count <= nearest.size(); ++count) {
    const auto chosen = std::span(nearest).first(count);
    const auto [first, last] = std::ranges::minmax(chosen);
    const std::optional<Fit> fit = fit_parabola(hill, chosen, noise);
    if (!fit || fit->parabola.vertex < hill.x[first] || fit->parabola.vertex > hill.x[last])
      continue;
    if (!best || fit->error < best->error) best = fit;
  }
  return best;
}

double gap_at(const Hill& hill, double x) {
  double gap = std::numeric_limits<double>::infinity();
  for (const double sampled : hill.x) gap = std::min(gap, std::abs(sampled - x));
  return gap;
}

/// How far from the vertex to sample: no farther than the noise calls for.
double reach_for(double curvature, double noise) {
  const double beats_noise = 2 * noise / curvature;
  const double balances_bias = std::sqrt(noise / (2 * curvature * kLopsidedness));
  return std::max(std::min({beats_noise, balances_bias, std::sqrt(kFlankDrop / curvature)}), 1.5);
}

/// The vertex if it has no sample yet, and otherwise the flank that has fewer.
double next_sample(const Hill& hill, const Parabola& parabola, double noise) {
  const auto [vertex, curvature] = parabola;
  // Until there are samples close by, what seems noise is the parabola's misfit.
  const double close = reach_for(curvature, std::min(noise, kAssumedNoise));
  const std::size_t close_samples = std::ranges::count_if(
      hill.x, [&](double x) { return std::abs(x - parabola.vertex) <= 1.5 * close; });
  const double reach = close_samples < kFewestFitted ? close : reach_for(curvature, noise);
  if (gap_at(hill, vertex) > reach / 2) return vertex;

  const auto crowding = [&](double flank) {
    double total = 0;
    for (const double x : hill.x) total += std::exp(-std::pow(2 * (x - flank) / reach, 2));
    return total;
  };
  const double below = std::max(vertex - reach, hill.x.front());
  const double above = std::min(vertex + reach, hill.x.back());
  const double flank = crowding(below) < crowding(above) ? below : above;
  // A position that was sampled before would add no point to the fit.
  double x = flank;
  for (int i = 1; i < 16 && gap_at(hill, x) < reach / 32; ++i)
    x = std::lerp(flank, vertex, i / 16.0);
  return x;
}

Foothold step_on(const Hill& hill) {
  const std::size_t top = top_of(hill.y);
  if (const std::optional<Fit> fit = best_fit(hill, top)) {
    if (fit->error <= 1) return {fit->parabola.vertex, std::nullopt, fit->noise};
    return {fit->parabola.vertex, next_sample(hill, fit->parabola, fit->noise), fit->noise};
  }

  const double here = hill.x[top];
  if (top == 0 || top + 1 == hill.x.size()) {
    const double inward = hill.x[top == 0 ? 1 : top - 1] - here;
    if (std::abs(inward) <= 1.5) return {here, std::nullopt, kAssumedNoise};
    return {here, here + inward / 3, kAssumedNoise};
  }

  const Parabola parabola = parabola_through(hill.x, hill.y, top - 1);
  const double below = here - hill.x[top - 1];
  const double above = hill.x[top + 1] - here;
  const double drop = hill.y[top] - std::min(hill.y[top - 1], hill.y[top + 1]);
  if (std::max(below, above) <= 2 && drop >= kClearDrop)
    return {parabola.vertex, std::nullopt, kAssumedNoise};
  if (parabola.curvature <= 0)
    return {here, here + (above > below ? above : -below) / 2, kAssumedNoise};
  return {parabola.vertex, next_sample(hill, parabola, kAssumedNoise), kAssumedNoise};
}

}  // namespace

Foothold climb(std::span<const AutofocusResult::Sample> samples, double tolerance) {
  std::map<double, double> latest;
  for (const auto& [position, score] : samples) latest[position] = score;
  const double low = latest.begin()->first;
  const double high = latest.rbegin()->first;
  Hill hill;
  for (const auto& [position, score] : latest) {
    hill.x.push_back((position - low) / tolerance);
    hill.y.push_back(score);
  }
  hill.y = logarithms(hill.y);

  const auto position_of = [&](double x) {
    return x >= hill.x.back() ? high : std::clamp(low + x * tolerance, low, high);
  };
  Foothold foothold = step_on(hill);
  foothold.peak = position_of(foothold.peak);
  if (foothold.next) foothold.next = position_of(*foothold.next);
  return foothold;
}

}  // namespace pixfuse::focus
