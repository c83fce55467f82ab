#include "focus/plane.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace pixfuse::focus {
namespace {

/// How far a border's pixels may stray from its colour, as a share of the picture's range.
constexpr float kBorderTolerance = 0.02F;
/// JPEG spreads the ringing of a border's edge over a block.
constexpr std::int64_t kRinging = 10;

/// Calls `visit(x, y)` for the 3x3 pixels around one, as far as they are in the plane.
template <class Visit>
void visit_around(const Plane& plane, std::int64_t x, std::int64_t y, Visit visit) {
  for (auto j = std::max<std::int64_t>(y - 1, 0); j < std::min(y + 2, plane.height()); ++j) {
    for (auto i = std::max<std::int64_t>(x - 1, 0); i < std::min(x + 2, plane.width()); ++i)
      visit(i, j);
  }
}

/// Of the finite pixels around one; NaN if there are none.
float mean_around(const Plane& plane, std::int64_t x, std::int64_t y) {
  double sum = 0;
  int count = 0;
  visit_around(plane, x, y, [&](std::int64_t i, std::int64_t j) {
    if (!std::isfinite(plane.at(i, j))) return;
    sum += plane.at(i, j);
    ++count;
  });
  return count > 0 ? static_cast<float>(sum / count) : std::numeric_limits<float>::quiet_NaN();
}

/// The first of `count` lines that is inside the border, and how many are.
template <class IsPlain>
std::pair<std::int64_t, std::int64_t> lines_inside(std::int64_t count, IsPlain is_plain) {
  std::int64_t first = 0;
  std::int64_t end = count;
  while (first < end && is_plain(first)) ++first;
  while (first < end && is_plain(end - 1)) --end;
  const std::int64_t inside = end - first - 2 * kRinging;
  // A plain sky lies on one side only, and a plain backdrop leaves little.
  if (first == 0 || end == count || inside < count / 2) return {0, count};
  return {first + kRinging, inside};
}

}  // namespace

std::int64_t fill_holes(Plane& plane) {
  // A hole's pixels are NaN until they join a rim, and infinite while they wait in it.
  constexpr float kWaiting = std::numeric_limits<float>::infinity();
  const std::int64_t width = plane.width();
  std::int64_t count = 0;
  std::vector<std::int64_t> rim;
  for (std::int64_t y = 0; y < plane.height(); ++y) {
    for (std::int64_t x = 0; x < width; ++x) {
      if (std::isfinite(plane.at(x, y))) continue;
      ++count;
      const bool is_on_rim = std::isfinite(mean_around(plane, x, y));
      plane.at(x, y) = is_on_rim ? kWaiting : std::numeric_limits<float>::quiet_NaN();
      if (is_on_rim) rim.push_back(y * width + x);
    }
  }
  while (!rim.empty()) {
    std::vector<std::int64_t> next;
    for (const std::int64_t index : rim) {
      const std::int64_t x = index % width;
      const std::int64_t y = index / width;
      plane.at(x, y) = mean_around(plane, x, y);
      visit_around(plane, x, y, [&](std::int64_t i, std::int64_t j) {
        if (!std::isnan(plane.at(i, j))) return;
        plane.at(i, j) = kWaiting;
        next.push_back(j * width + i);
      });
    }
    rim = std::move(next);
  }
  return count;
}

Region inside_border(const Plane& plane) {
  const float colour = plane.at(0, 0);
  float range = 0;
  plane.visit_cells(
      1, 1, [&](std::size_t, float sample) { range = std::max(range, std::abs(sample - colour)); });
  const auto is_plain = [&](const Region& line) {
    for (std::int64_t y = line.y; y < line.y + line.height; ++y) {
      for (std::int64_t x = line.x; x < line.x + line.width; ++x) {
        if (std::abs(plane.at(x, y) - colour) > kBorderTolerance * range) return false;
      }
    }
    return true;
  };
  const auto [x, width] = lines_inside(plane.width(), [&](std::int64_t column) {
    return is_plain({column, 0, 1, plane.height()});
  });
  const auto [y, height] = lines_inside(plane.height(), [&](std::int64_t row) {
    return is_plain({0, row, plane.width(), 1});
  });
  return {x, y, width, height};
}

}  // namespace pixfuse::focus
