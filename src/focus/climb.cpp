// Brent's method steps to the vertex of a parabola through three samples. That is quick on the way
// up, but at the top its samples crowd together, where they differ by little more than noise. So
// once the vertex has a sample, the next ones go on the flanks, where the slope tells the position,
// and a least-squares parabola says both where the peak is and how well that is known.
#include "focus/climb.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <vector>

#include "focus/curve.hpp"

namespace pixfuse::focus {
namespace {

// Drops from the top, in the logarithm of the score.
constexpr double kCapDrop =
    0.5;  ///< Or two thirds of a low hill. Flanks are sampled at half of it.
constexpr double kClearDrop = 0.2;  ///< More than noise.

constexpr double kAssumedNoise = 0.005;
constexpr double kLeastMeasuredNoise = 0.0005;
constexpr double kMostGuessedNoise = 0.015;
/// In standard errors. A vertex means nothing unless the curvature is certain.
constexpr double kSureCurvature = 4;
/// The error of a fit that ends the climb, in tolerances.
constexpr double kGoodEnough = 0.85;
constexpr std::size_t kFewestFitted = 5;
constexpr std::size_t kFewestForNoise = 12;
/// Lenses blur faster on one side of focus than on the other. This moves a fitted vertex by about
/// this share of its samples' distance, and leaves no trace in the residuals.
constexpr double kLopsidedness = 0.1;

/// Positions are in tolerances, and rise. Heights are logarithms.
struct Hill {
  std::vector<double> x;
  std::vector<double> y;
  double cap_drop = 0;  ///< Samples that lie further below the top are off the parabola.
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
std::optional<Fit> fit_parabola(const Hill& hill, std::span<const std::size_t> chosen,
                                double least_noise) {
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
  const bool sure = curvature >= kSureCurvature * noise / std::sqrt(square_norm);
  const double lean = slope / curvature;
  const double deviation =
      noise / (2 * curvature) * std::sqrt(1 / linear_norm + lean * lean / square_norm);
  const double bias = kLopsidedness * std::sqrt(linear_norm / count);
  return Fit{{centre + (skew + lean) / 2, curvature},
             noise,
             sure ? std::hypot(confidence_factor(count - 3) * deviation, bias) : HUGE_VAL};
}

/// The unbroken run of samples that are high enough to follow a parabola.
std::vector<std::size_t> cap_around(const Hill& hill, std::size_t top) {
  const double lowest = hill.y[top] - hill.cap_drop;
  std::size_t first = top;
  while (first > 0 && hill.y[first - 1] >= lowest) --first;
  std::vector<std::size_t> cap;
  for (std::size_t i = first; i < hill.y.size() && hill.y[i] >= lowest; ++i) cap.push_back(i);
  return cap;
}

/// The noise that all the samples on the cap show, so that a few which happen to agree are not
/// believed. Unlike the residuals of a parabola, it is not raised by the hill's shape.
double shown_noise(const Hill& hill, std::span<const std::size_t> cap) {
  if (cap.size() < kFewestForNoise) {
    // The only sign so far is where the slopes do not fall steadily, which a second hill may cause.
    const double top = std::ranges::max(hill.y);
    std::vector<double> shares;
    for (const double y : hill.y) shares.push_back(std::exp(y - top));
    return std::clamp(largest_reversal(shares) / 2, kLeastMeasuredNoise, kMostGuessedNoise);
  }
  std::vector<double> squares;
  for (const std::size_t i : cap.subspan(1, cap.size() - 2)) {
    const double share = (hill.x[i] - hill.x[i - 1]) / (hill.x[i + 1] - hill.x[i - 1]);
    const double off_line = hill.y[i] - std::lerp(hill.y[i - 1], hill.y[i + 1], share);
    squares.push_back(off_line * off_line / (1 + share * share + (1 - share) * (1 - share)));
  }
  std::ranges::sort(squares);
  return std::max(std::sqrt(squares[squares.size() / 2]) / kMedianOfHalfNormal,
                  kLeastMeasuredNoise);
}

/// Few samples follow the hill's true shape, and many average out noise. The errors decide.
std::optional<Fit> best_fit(const Hill& hill, std::size_t top) {
  std::vector<std::size_t> nearest = cap_around(hill, top);
  const double noise = shown_noise(hill, nearest);
  // Among many noisy samples the highest may be anywhere, and those around it all on one flank.
  double middle = hill.x[top];
  if (nearest.size() >= kFewestForNoise) {
    if (const auto all = fit_parabola(hill, nearest, noise)) middle = all->parabola.vertex;
  }
  std::ranges::stable_sort(nearest, {},
                           [&](std::size_t i) { return std::abs(hill.x[i] - middle); });
  std::optional<Fit> best;
  for (std::size_t count = kFewestFitted; count <= nearest.size(); ++count) {
    const auto chosen = std::span(nearest).first(count);
    const auto [first, last] = std::ranges::minmax(chosen);
    const std::optional<Fit> fit = fit_parabola(hill, chosen, noise);
    if (!fit || fit->parabola.vertex < hill.x[first] || fit->parabola.vertex > hill.x[last])
      continue;
    if (!best || fit->error <= best->error) best = fit;
  }
  return best;
}

double gap_at(const Hill& hill, double x) {
  double gap = std::numeric_limits<double>::infinity();
  for (const double sampled : hill.x) gap = std::min(gap, std::abs(sampled - x));
  return gap;
}

/// How far from the vertex to sample: no farther than the noise calls for.
double reach_for(const Hill& hill, double curvature, double noise) {
  const double beats_noise = 2 * noise / curvature;
  const double balances_bias = std::sqrt(noise / (2 * curvature * kLopsidedness));
  const double stays_on_cap = std::max(std::sqrt(hill.cap_drop / 2 / curvature), 0.5);
  return std::min(std::max(std::min(beats_noise, balances_bias), 1.5), stays_on_cap);
}

/// The vertex if it has no sample yet, and otherwise the flank that has fewer.
double next_sample(const Hill& hill, const Parabola& parabola, double noise) {
  const auto [vertex, curvature] = parabola;
  // Until there are samples close by, what seems noise is the parabola's misfit.
  const double close = reach_for(hill, curvature, std::min(noise, kAssumedNoise));
  const std::size_t close_samples = std::ranges::count_if(
      hill.x, [&](double x) { return std::abs(x - parabola.vertex) <= 1.5 * close; });
  const double reach = close_samples < kFewestFitted ? close : reach_for(hill, curvature, noise);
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
    if (fit->error <= kGoodEnough) return {fit->parabola.vertex, std::nullopt, fit->noise};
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
  const double drop = hill.y[top] - std::max(hill.y[top - 1], hill.y[top + 1]);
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
  hill.cap_drop = std::min(kCapDrop, (std::ranges::max(hill.y) - std::ranges::min(hill.y)) * 2 / 3);

  const auto position_of = [&](double x) {
    return x >= hill.x.back() ? high : std::clamp(low + x * tolerance, low, high);
  };
  Foothold foothold = step_on(hill);
  foothold.peak = position_of(foothold.peak);
  if (foothold.next) foothold.next = position_of(*foothold.next);
  return foothold;
}

}  // namespace pixfuse::focus
