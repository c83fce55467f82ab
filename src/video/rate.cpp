#include "video/rate.hpp"

#include <cmath>
#include <numeric>

#include "core/fail.hpp"

namespace pixfuse::video {

Traits at_rate(double fps) {
  if (!(fps >= 0.001 && fps <= 1e6)) {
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

}  // namespace pixfuse::video
