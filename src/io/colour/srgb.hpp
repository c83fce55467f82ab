// The formulas of sRGB (IEC 61966-2-1) and CIELAB.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace pixfuse::io {

inline double srgb_to_linear(double level) {
  return level <= 0.04045 ? level / 12.92 : std::pow((level + 0.055) / 1.055, 2.4);
}

inline float linear_to_srgb(float light) {
  return light <= 0.0031308F ? 12.92F * light : 1.055F * std::pow(light, 1 / 2.4F) - 0.055F;
}

/// Red, green and blue from 0 to 1. Lab's white becomes sRGB's, whatever lit the original.
inline std::array<float, 3> lab_to_srgb(float lightness, float a, float b) {
  // From XYZ as fractions of D50's white, by Bradford's adaptation. Each row adds up to 1.
  constexpr std::array<std::array<float, 3>, 3> kToLinear{{{3.021727F, -1.616867F, -0.404860F},
                                                           {-0.943748F, 1.916142F, 0.027606F},
                                                           {0.069371F, -0.228991F, 1.159620F}}};
  const auto expand = [](float f) {
    return f > 6.0F / 29 ? f * f * f : (116 * f - 16) * 27 / 24'389;
  };
  const float middle = (lightness + 16) / 116;
  const std::array xyz{expand(middle + a / 500), expand(middle), expand(middle - b / 200)};
  std::array<float, 3> rgb{};
  std::ranges::transform(kToLinear, rgb.begin(), [&](const auto& row) {
    return linear_to_srgb(
        std::clamp(row[0] * xyz[0] + row[1] * xyz[1] + row[2] * xyz[2], 0.0F, 1.0F));
  });
  return rgb;
}

}  // namespace pixfuse::io
