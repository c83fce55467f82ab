#include "drawing/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <string>
#include <utility>

namespace pixfuse::cli {
namespace {

constexpr int kHatchPeriod = 14;
constexpr double kPenPerHeight = 0.115;

// Of typed characters. The baseline is in the middle of a row of pixels, so that it is crisp.
constexpr double kTypeHeight = 13;
constexpr double kTypeWidth = 8;
constexpr double kTypeBaseline = 16.5;
constexpr double kTypePen = 1.8;

/// How much of each pixel is inked, by its x and y.
using Cover = std::map<std::pair<std::int64_t, std::int64_t>, double>;

double distance(Point point, Point from, Point to) {
  const Point along{to.x - from.x, to.y - from.y};
  const Point offset{point.x - from.x, point.y - from.y};
  const double length = along.x * along.x + along.y * along.y;
  const double share =
      length == 0 ? 0 : std::clamp((offset.x * along.x + offset.y * along.y) / length, 0.0, 1.0);
  return std::hypot(offset.x - share * along.x, offset.y - share * along.y);
}

/// Of a round pen. A pixel counts once, or joints would be darker.
Cover cover_of(const Lettering& lettering, Point origin, double pen) {
  Cover cover;
  for (const Stroke& stroke : lettering.strokes) {
    for (std::size_t i = 1; i < stroke.size(); ++i) {
      const Point from{origin.x + stroke[i - 1].x, origin.y + stroke[i - 1].y};
      const Point to{origin.x + stroke[i].x, origin.y + stroke[i].y};
      const double reach = pen / 2 + 1;
      const auto [left, right] = std::minmax(from.x, to.x);
      const auto [top, bottom] = std::minmax(from.y, to.y);
      for (double y = std::floor(top - reach); y <= bottom + reach; ++y) {
        for (double x = std::floor(left - reach); x <= right + reach; ++x) {
          const double inside = pen / 2 + 0.5 - distance({x + 0.5, y + 0.5}, from, to);
          if (inside <= 0) continue;
          double& covered = cover[{std::lround(x), std::lround(y)}];
          covered = std::clamp(inside, covered, 1.0);
        }
      }
    }
  }
  return cover;
}

/// Centred in its column, and narrowed if it is too wide for that.
const Cover& typed(std::string_view character) {
  thread_local std::map<std::string, Cover, std::less<>> known;
  if (const auto found = known.find(character); found != known.end()) return found->second;
  Lettering glyph = letter(character, kTypeHeight);
  const double width = std::min(glyph.width, kTypeWidth);
  for (Stroke& stroke : glyph.strokes) {
    for (Point& point : stroke) point.x *= width / glyph.width;
  }
  const Point origin{std::floor((Canvas::kColumnWidth - width) / 2) + 0.5, kTypeBaseline};
  return known.emplace(character, cover_of(glyph, origin, kTypePen)).first->second;
}

}  // namespace

View Canvas::part(const Region& box) const {
  return {view_.row(box.y) + 3 * box.x, {box.width, box.height, 3}, {.pitch = view_.pitch()}};
}

void Canvas::fill(const Region& box, Colour colour, double opacity) const {
  const std::int64_t left = std::max<std::int64_t>(box.x, 0);
  const std::int64_t top = std::max<std::int64_t>(box.y, 0);
  const std::int64_t right = std::min(box.x + box.width, width());
  const std::int64_t bottom = std::min(box.y + box.height, view_.format().height);
  for (std::int64_t y = top; y < bottom && left < right; ++y) {
    if (opacity == 1 && y > top) {
      std::memcpy(view_.row(y) + 3 * left, view_.row(top) + 3 * left, 3 * (right - left));
    } else {
      for (std::int64_t x = left; x < right; ++x) blend(x, y, colour, opacity);
    }
  }
}

void Canvas::hatch(const Region& box, Colour colour, double opacity) const {
  for (std::int64_t y = box.y; y < box.y + box.height; ++y) {
    for (std::int64_t x = box.x; x < box.x + box.width; ++x) {
      const std::int64_t phase = (x + y) % kHatchPeriod;
      if (phase < 3) blend(x, y, colour, phase == 1 ? opacity : opacity / 2);
    }
  }
}

void Canvas::write(std::string_view text, Point at, double anchor, double height,
                   Colour colour) const {
  const Lettering lettering = letter(text, height);
  const Point origin{at.x - anchor * lettering.width, at.y + height / 2};
  for (const auto& [place, covered] : cover_of(lettering, origin, kPenPerHeight * height))
    blend(place.first, place.second, colour, covered);
}

void Canvas::type(std::string_view text, std::int64_t x, std::int64_t y, Colour colour) const {
  for (; !text.empty() && x < width(); x += kColumnWidth) {
    const std::string_view character = first_character(text);
    for (const auto& [place, covered] : typed(character))
      blend(x + place.first, y + place.second, colour, covered);
    text.remove_prefix(character.size());
  }
}

void Canvas::blend(std::int64_t x, std::int64_t y, Colour colour, double opacity) const {
  if (x < 0 || y < 0 || x >= width() || y >= view_.format().height) return;
  std::byte* pixel = view_.row(y) + 3 * x;
  for (std::size_t c = 0; c < colour.size(); ++c) {
    const double old = std::to_integer<int>(pixel[c]);
    pixel[c] = static_cast<std::byte>(std::lround(old + (colour[c] - old) * opacity));
  }
}

}  // namespace pixfuse::cli
