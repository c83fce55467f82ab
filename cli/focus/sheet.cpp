#include "focus/sheet.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace pixfuse::cli {
namespace {

constexpr int kHatchPeriod = 14;
constexpr double kPenPerHeight = 0.115;

double distance(Point point, Point from, Point to) {
  const Point along{to.x - from.x, to.y - from.y};
  const Point offset{point.x - from.x, point.y - from.y};
  const double length = along.x * along.x + along.y * along.y;
  const double share =
      length == 0 ? 0 : std::clamp((offset.x * along.x + offset.y * along.y) / length, 0.0, 1.0);
  return std::hypot(offset.x - share * along.x, offset.y - share * along.y);
}

}  // namespace

Sheet::Sheet(std::int64_t width, std::int64_t height)
    : image_({width, height, 3}), view_(image_.view()) {
  std::fill_n(view_.data(), view_.format().frame_bytes(), std::byte{255});
}

void Sheet::paste(const ConstView& picture, std::int64_t x, std::int64_t y) {
  copy(picture, View(view_.row(y) + 3 * x, picture.format(), {.pitch = view_.pitch()}));
}

void Sheet::fill(const Region& box, const Colour& colour, double opacity) {
  for (std::int64_t y = box.y; y < box.y + box.height; ++y) {
    for (std::int64_t x = box.x; x < box.x + box.width; ++x) blend(x, y, colour, opacity);
  }
}

void Sheet::hatch(const Region& box, const Colour& colour, double opacity) {
  for (std::int64_t y = box.y; y < box.y + box.height; ++y) {
    for (std::int64_t x = box.x; x < box.x + box.width; ++x) {
      const std::int64_t phase = (x + y) % kHatchPeriod;
      if (phase < 3) blend(x, y, colour, phase == 1 ? opacity : opacity / 2);
    }
  }
}

void Sheet::stroke(std::span<const Stroke> strokes, Point origin, double width,
                   const Colour& colour) {
  // A pixel is painted once, or joints would be darker.
  std::map<std::pair<std::int64_t, std::int64_t>, double> cover;
  for (const Stroke& stroke : strokes) {
    for (std::size_t i = 1; i < stroke.size(); ++i) {
      const Point from{origin.x + stroke[i - 1].x, origin.y + stroke[i - 1].y};
      const Point to{origin.x + stroke[i].x, origin.y + stroke[i].y};
      const double reach = width / 2 + 1;
      const auto [left, right] = std::minmax(from.x, to.x);
      const auto [top, bottom] = std::minmax(from.y, to.y);
      for (double y = std::floor(top - reach); y <= bottom + reach; ++y) {
        for (double x = std::floor(left - reach); x <= right + reach; ++x) {
          const double inside = width / 2 + 0.5 - distance({x + 0.5, y + 0.5}, from, to);
          if (inside <= 0) continue;
          double& covered = cover[{std::lround(x), std::lround(y)}];
          covered = std::clamp(inside, covered, 1.0);
        }
      }
    }
  }
  for (const auto& [place, covered] : cover) blend(place.first, place.second, colour, covered);
}

void Sheet::write(std::string_view text, Point at, double anchor, double height,
                  const Colour& colour) {
  const Lettering lettering = letter(text, height);
  stroke(lettering.strokes, {at.x - anchor * lettering.width, at.y + height / 2},
         kPenPerHeight * height, colour);
}

void Sheet::blend(std::int64_t x, std::int64_t y, const Colour& colour, double opacity) {
  if (x < 0 || y < 0 || x >= view_.format().width || y >= view_.format().height) return;
  std::byte* pixel = view_.row(y) + 3 * x;
  for (std::size_t c = 0; c < colour.size(); ++c) {
    const double old = std::to_integer<int>(pixel[c]);
    pixel[c] = static_cast<std::byte>(std::lround(old + (colour[c] - old) * opacity));
  }
}

}  // namespace pixfuse::cli
