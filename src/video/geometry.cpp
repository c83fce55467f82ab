#include "video/geometry.hpp"

#include <algorithm>
#include <cmath>

namespace pixfuse::video {
namespace {

bool is_near(double a, double b, double tolerance = 1e-6) { return std::abs(a - b) <= tolerance; }

double aspect_of(const Format& format) {
  return static_cast<double>(format.width) / static_cast<double>(format.height);
}

/// Sides are rounded to whole pixels, so a ratio of theirs is only this exact.
double rounding_of(const Format& format) {
  return std::min(1 / static_cast<double>(std::min(format.width, format.height)), 0.02);
}

/// The one with the least terms that is within a part in 100,000.
Ratio ratio_near(double value) {
  constexpr int kLargestTerm = 65535;  // of H.264
  const double least = std::clamp(std::min(value, 1 / value), 1.0 / kLargestTerm, 1.0);
  int larger = 1;
  while (larger < kLargestTerm &&
         !is_near(std::round(least * larger), least * larger, 1e-5 * least * larger)) {
    ++larger;
  }
  const auto smaller = static_cast<int>(std::lround(least * larger));
  return value < 1 ? Ratio{smaller, larger} : Ratio{larger, smaller};
}

/// Square pixels stay square, since whoever stretches such a picture means to.
Ratio pixel_aspect_after(Ratio before, const Transform& m, const Format& result) {
  if (before.numerator == 0 || before.numerator == before.denominator) return before;
  // A step of one pixel along each of the result's axes, as it was shown. The inverse of the matrix
  // gives both, and its determinant cancels.
  const double across = std::hypot(m[4] * before.value(), m[3]);
  const double down = std::hypot(m[1] * before.value(), m[0]);
  if (!(across > 0 && down > 0)) return before;
  const std::array usual{before, Ratio{before.denominator, before.numerator}, Ratio{1, 1}};
  const auto error = [&](Ratio one) { return std::abs(across / down / one.value() - 1); };
  const Ratio nearest = *std::ranges::min_element(usual, {}, error);
  return error(nearest) <= rounding_of(result) ? nearest : ratio_near(across / down);
}

/// Fields survive while whole rows stay whole rows, one apart. An odd offset swaps them, and so
/// does a flip of an even number of rows.
Fields fields_after(Fields before, const Transform& m) {
  if (before == Fields::progressive || before == Fields::mixed) return before;
  const double offset = m[5] / m[8];
  if (!is_near(m[3], 0) || !is_near(std::abs(m[4] / m[8]), 1) || m[6] != 0 || m[7] != 0 ||
      !is_near(offset, std::round(offset))) {
    return Fields::mixed;
  }
  if (std::llround(offset) % 2 == 0) return before;
  return before == Fields::top_first ? Fields::bottom_first : Fields::top_first;
}

Transform likeliest_transform(const Traits& traits, const Format& before, const Format& after) {
  if (before.width != before.height && after.width == before.height && after.height == before.width)
    return {0, 1, 0, 1, 0, 0, 0, 0, 1};
  const double y = static_cast<double>(after.height) / static_cast<double>(before.height);
  const double stretch = aspect_of(after) / aspect_of(before);
  const bool is_squared =
      is_near(stretch, traits.pixel_aspect.value(), stretch * rounding_of(after));
  return {is_squared ? y * stretch : y, 0, 0, 0, y, 0, 0, 0, 1};
}

}  // namespace

Transform followed_by(const Transform& first, const Transform& second) {
  Transform both{};
  for (std::size_t i = 0; i < both.size(); ++i) {
    for (std::size_t k = 0; k < 3; ++k) both[i] += second[i / 3 * 3 + k] * first[3 * k + i % 3];
  }
  return both;
}

Traits moved(Traits traits, const Format& before, const Format& after,
             const std::optional<Transform>& transform) {
  const Transform m = transform ? *transform : likeliest_transform(traits, before, after);
  traits.pixel_aspect = pixel_aspect_after(traits.pixel_aspect, m, after);
  traits.fields = fields_after(traits.fields, m);
  return traits;
}

}  // namespace pixfuse::video
