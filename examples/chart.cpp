#include "chart.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>

namespace {

using Colour = std::array<std::uint8_t, 3>;

Colour gray(double brightness) {
  const auto level = static_cast<std::uint8_t>(std::lround(255 * brightness));
  return {level, level, level};
}

Colour colour_bar(double across) {
  const int bar = static_cast<int>(8 * across);
  const auto lit = [&](int bit) { return static_cast<std::uint8_t>((bar & bit) == 0 ? 235 : 20); };
  return {lit(2), lit(4), lit(1)};
}

/// Its spokes get finer towards the centre, so a blur shows as a gray disc there.
Colour star(double dx, double dy) { return gray(std::sin(36 * std::atan2(dy, dx)) > 0 ? 1 : 0); }

/// Its rings get finer outwards, to a period of four pixels at `radius`.
Colour zone_plate(double distance, double radius) {
  return gray(0.5 + 0.5 * std::cos(std::numbers::pi * distance * distance / (4 * radius)));
}

Colour chart_at(int x, int y, int width, int height) {
  const double across = static_cast<double>(x) / width;
  if (y < height / 6) return colour_bar(across);
  if (y >= height - height / 6) return gray(across);

  const bool left = x < width / 2;
  const double dx = x - width * (left ? 0.25 : 0.75);
  const double dy = y - height * 0.5;
  const double distance = std::hypot(dx, dy);
  const double radius = height * 0.3;
  if (distance < radius) return left ? star(dx, dy) : zone_plate(distance, radius);
  return (x / 40 + y / 40) % 2 == 0 ? Colour{40, 90, 160} : Colour{225, 200, 150};
}

}  // namespace

pixfuse::Image draw_chart(int width, int height) {
  pixfuse::Image chart({.width = width, .height = height, .channels = 3});
  const pixfuse::View view = chart.view();
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const Colour colour = chart_at(x, y, width, height);
      std::memcpy(view.row(y) + x * colour.size(), colour.data(), colour.size());
    }
  }
  return chart;
}
