// The measure `ratio` does not depend on exposure, and at a common size it does not depend on
// resolution. But it is high for noise, and a subject may be all that is sharp. So it is taken cell
// by cell, and the sharpest cells that have contrast speak for the photo.
#include <algorithm>
#include <cmath>
#include <vector>

#include "core/fail.hpp"
#include "engine/memory_needed.hpp"
#include "pixfuse/focus.hpp"

namespace pixfuse {
namespace {

/// At this size the blurs of `ratio` are finer than the textures of most scenes. At half of it, a
/// blurred brick wall can outscore a sharp face.
constexpr std::int64_t kCommonSide = 2048;
/// A thumbnail is judged at its own scale, or it would be condemned for being small.
constexpr std::int64_t kMostEnlargement = 3;
constexpr std::int64_t kCellsAlong = 16;
/// One or two cells may be an accident: a date stamp, a glint.
constexpr std::size_t kDecidingRank = 2;

/// Contrast is the energy of the coarse gradient. A cell with the first share of the photo's
/// contrast always counts. Down to the second, it must stand clear of the quietest cells.
constexpr double kAmpleContrast = 0.25;
constexpr double kLeastContrast = 0.06;
constexpr double kClearOfNoise = 20;

struct Cell {
  std::int64_t index;
  double ratio;
  double contrast;
};

void drop_dull(std::vector<Cell>& cells) {
  std::erase_if(cells, [](const Cell& cell) {
    return !std::isfinite(cell.ratio) || !std::isfinite(cell.contrast) || cell.contrast <= 0;
  });
  if (cells.empty()) return;
  std::ranges::sort(cells, std::greater(), &Cell::contrast);
  const double strong = cells[std::min(kDecidingRank, cells.size() - 1)].contrast;
  const double quiet = cells[cells.size() * 9 / 10].contrast;
  const double enough =
      std::clamp(kClearOfNoise * quiet, kLeastContrast * strong, kAmpleContrast * strong);
  std::erase_if(cells, [&](const Cell& cell) { return cell.contrast < enough; });
}

}  // namespace

Sharpness sharpness(const ConstView& photo, const Options& given) {
  if (photo.frames() != 1) {
    fail(Category::argument, "sharpness is of one photo, not of ", photo.frames(),
         " frames; take them one at a time");
  }
  const Format& format = photo.format();
  const std::int64_t longest = std::max(format.width, format.height);
  const std::int64_t side = std::min(kCommonSide, kMostEnlargement * longest);
  const Pipeline to_common = Pipeline().gray().convert(Type::f32).resize(
      {{"long", static_cast<double>(side)}, {"filter", "lanczos"}});
  Options options = given;
  set_aside(to_common.output_format(format, options).frame_bytes(), options);
  const Image common = to_common.run(photo, options);

  const auto cells_along = [&](std::int64_t length) {
    return std::clamp<std::int64_t>((kCellsAlong * length + longest / 2) / longest, 1, length);
  };
  const std::int64_t columns = cells_along(format.width);
  const std::int64_t rows = cells_along(format.height);
  const Parameters grid{{"grid", concat(columns, 'x', rows)}};
  const Measurements ratios = Pipeline().focus("ratio", grid).measure(common, options);
  const Measurements contrasts =
      Pipeline().gaussian(3).focus("tenengrad", grid).measure(common, options);

  std::vector<Cell> cells;
  for (std::int64_t i = 0; i < columns * rows; ++i)
    cells.push_back({i, ratios.values[i], contrasts.values[i]});
  drop_dull(cells);
  if (cells.empty()) return {0, {0, 0, format.width, format.height}};

  std::ranges::stable_sort(cells, std::greater(), &Cell::ratio);
  const std::int64_t column = cells.front().index % columns;
  const std::int64_t row = cells.front().index / columns;
  const std::int64_t x = column * format.width / columns;
  const std::int64_t y = row * format.height / rows;
  return {cells[std::min(kDecidingRank, cells.size() / 3)].ratio,
          {x, y, (column + 1) * format.width / columns - x, (row + 1) * format.height / rows - y}};
}

}  // namespace pixfuse
