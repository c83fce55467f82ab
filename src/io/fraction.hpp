#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace pixfuse::io {

struct Fraction {
  std::uint32_t numerator;
  std::uint32_t denominator;
};

/// A number that is not negative, with as many decimal places as terms up to `most` allow.
inline Fraction to_fraction(double value, double most = UINT32_MAX) {
  double scale = 1;
  while (10 * scale <= most && 10 * scale * value <= most) scale *= 10;
  const auto numerator = static_cast<std::uint32_t>(std::min(std::round(value * scale), most));
  const auto denominator = static_cast<std::uint32_t>(scale);
  const std::uint32_t common = std::gcd(numerator, denominator);
  return {numerator / common, denominator / common};
}

}  // namespace pixfuse::io
