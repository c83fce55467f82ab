// The shape of a curve of finite scores, taken in order of position.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace pixfuse::focus {

/// The median size of normal noise, in standard deviations.
inline constexpr double kMedianOfHalfNormal = 0.6745;

/// The highest score's index; of several equal ones, the middle. It alone passes over scores that
/// are not finite.
std::size_t top_of(std::span<const double> scores);

/// The level far from focus. It passes over the very lowest scores, which may be of dropped frames.
double floor_of(std::span<const double> scores);

/// The largest rise met on the way down from the top: 0 for a single clean hill.
double largest_reversal(std::span<const double> scores);

/// The standard deviation of the noise on evenly spaced values, from differences of so high an
/// order that a smooth curve adds little. It is 0 for fewer than three.
double roughness(std::span<const double> values);

/// Logarithms, in which a peak's top is close to a parabola. Scores near or below zero are first
/// raised.
std::vector<double> logarithms(std::span<const double> scores);

/// y = top - curvature (x - vertex)²
struct Parabola {
  double vertex;
  double curvature;
};

/// Through the three points from `first` on. With no top, its curvature is not positive.
Parabola parabola_through(std::span<const double> x, std::span<const double> y, std::size_t first);

}  // namespace pixfuse::focus
