#include "video/rate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/fail.hpp"

namespace pixfuse::video {

constexpr double kLowestRate = 0.001;

Traits at_rate(double fps) {
  if (!(fps >= kLowestRate && fps <= 1e6)) {
    fail(Category::argument, "frames a second must be from 0.001 to 1000000, not ", fps);
  }
  Ratio rate{static_cast<int>(std::lround(fps * 1000)), 1000};
  const double whole = std::round(fps * 1.001);
  if (whole >= 20 && fps != std::round(fps) && std::abs(whole / 1.001 - fps) < 0.005) {
    rate = {static_cast<int>(whole) * 1000, 1001};
  }
  const int common = std::gcd(rate.numerator, rate.denominator);
  rate = {rate.numerator / common, rate.denominator / common};
  return {.rate = rate, .tick = {rate.denominator, rate.numerator}};
}

Ratio slowed(Ratio rate, double stride) {
  if (stride == 1) return rate;
  const double denominator = rate.denominator * stride;
  if (denominator != std::round(denominator) || denominator > std::numeric_limits<int>::max())
    return at_rate(std::max(rate.value() / stride, kLowestRate)).rate;
  const int common = std::gcd(rate.numerator, static_cast<int>(denominator));
  return {rate.numerator / common, static_cast<int>(denominator) / common};
}

}  // namespace pixfuse::video
