#include "focus/map.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "drawing/canvas.hpp"

namespace pixfuse::cli {
namespace {

// In pixels. At 300 to the inch, the map spans a page's text, and its letters are of 9 points.
constexpr double kPictureSide = 1600;
constexpr std::int64_t kMargin = 24;
constexpr std::int64_t kBarWidth = 800;
constexpr std::int64_t kBarHeight = 34;
constexpr std::int64_t kLineHeight = 48;
constexpr std::int64_t kKeyOffset = 900;
constexpr std::int64_t kKeyWidth = 560;
constexpr std::int64_t kLeastRuledCell = 20;
constexpr double kTextHeight = 24;
constexpr double kLeastTextHeight = 11;
constexpr double kOpacity = 0.55;
constexpr double kLeastDecades = 0.8;
constexpr double kMostDecades = 2;

constexpr Colour kInk{34, 34, 34};
constexpr Colour kWhite{255, 255, 255};
constexpr Colour kGray{128, 128, 128};

/// Viridis, by van der Walt and Smith. Its lightness rises evenly, so it survives printing in gray.
Colour colour_at(double share) {
  constexpr Colour kStops[] = {{68, 1, 84},    {71, 45, 123},  {59, 82, 139},
                               {44, 114, 142}, {33, 145, 140}, {40, 174, 128},
                               {94, 201, 98},  {173, 220, 48}, {253, 231, 37}};
  const double place = std::clamp(share, 0.0, 1.0) * (std::size(kStops) - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(place), std::size(kStops) - 2);
  Colour colour{};
  for (std::size_t c = 0; c < colour.size(); ++c) {
    colour[c] = static_cast<std::uint8_t>(std::lround(
        std::lerp(kStops[stop][c], kStops[stop + 1][c], place - static_cast<double>(stop))));
  }
  return colour;
}

struct Cell {
  std::optional<double> share;  ///< Of the way along the scale.
  std::string label = {};
};

/// What the map shows, apart from how it is drawn.
struct Content {
  std::string title;
  std::string blank_meaning;
  std::vector<Cell> cells = {};
  std::vector<Tick> ticks = {};  ///< Their values are shares too.
};

/// From the least value to the greatest, but no shorter than given: noise is not to fill the scale.
struct Scale {
  Scale(const std::vector<double>& values, double least_span) {
    if (!values.empty()) {
      low = std::ranges::min(values);
      span = std::ranges::max(values) - low;
    }
    low -= std::max(least_span - span, 0.0) / 2;
    span = std::max(span, least_span);
  }

  [[nodiscard]] double share_of(double value) const { return (value - low) / span; }

  double low = 0;
  double span = 0;
};

/// Scores span orders of magnitude, so their scale is logarithmic.
Content of_scores(std::span<const FocusResult> results, const std::string& measure) {
  const auto shown = [](double score) { return std::isfinite(score) && score > 0; };
  std::vector<double> logs;
  for (const FocusResult& result : results) {
    if (shown(result.scores.front())) logs.push_back(std::log10(result.scores.front()));
  }
  const double least = logs.empty() ? 0 : std::ranges::max(logs) - kMostDecades;
  for (double& log : logs) log = std::max(log, least);
  const Scale scale(logs, kLeastDecades);

  Content content{"focus score (" + measure + ')', "no detail"};
  for (const FocusResult& result : results) {
    Cell& cell = content.cells.emplace_back();
    if (shown(result.scores.front()))
      cell.share = scale.share_of(std::log10(result.scores.front()));
  }
  for (double decade = std::floor(scale.low); decade <= scale.low + scale.span; ++decade) {
    for (const int digit : {1, 2, 3, 5}) {
      if (digit != 1 && (digit == 3) != (scale.span > 1.5)) continue;
      const double value = digit * std::pow(10, decade);
      const double share = scale.share_of(std::log10(value));
      if (share >= 0 && share <= 1) content.ticks.push_back({share, short_text(value, 4)});
    }
  }
  return content;
}

Content of_peaks(std::span<const FocusResult> results, const Axis& axis) {
  // A doubtful cell may peak anywhere, and would squeeze the others into one colour.
  std::vector<double> sure;
  std::vector<double> all;
  for (const FocusResult& result : results) {
    if (result.status != FocusStatus::flat) all.push_back(axis.at(result.peak));
    if (result.status == FocusStatus::ok || result.status == FocusStatus::edge)
      sure.push_back(axis.at(result.peak));
  }
  const Scale scale(2 * sure.size() >= all.size() ? sure : all, 2 * std::abs(axis.step));

  Content content{"sharpest " + axis.title(), "nothing to focus on"};
  for (const FocusResult& result : results) {
    Cell& cell = content.cells.emplace_back(Cell{{}, peak_label(result, axis)});
    if (result.status != FocusStatus::flat) cell.share = scale.share_of(axis.at(result.peak));
  }
  content.ticks = ticks(scale.low, scale.low + scale.span, 5);
  for (Tick& tick : content.ticks) tick.value = scale.share_of(tick.value);
  return content;
}

/// In gray, with its levels spread: a dim 16-bit frame would otherwise be black.
Image backdrop(const ConstView& picture) {
  const Image scaled = Pipeline()
                           .gray()
                           .channels({0})
                           .convert(Type::f32)
                           .resize({{"long", kPictureSide}})
                           .run(picture);
  const Measurements range = Pipeline().stats().measure(scaled);
  const double low = range.at("min[0]");
  const double high = range.at("max[0]");
  const bool spreads = std::isfinite(high - low) && high - low > 1e-6;
  // The scale is given, since a frame of counts has no white of its own.
  const Pipeline spread = spreads ? Pipeline().levels(low, high) : Pipeline();
  return spread.convert(Type::u8, {{"scale", 255}}).rgb().run(scaled);
}

class Map {
 public:
  Map(Content content, int columns) : content_(std::move(content)), columns_(columns) {}

  [[nodiscard]] Image draw(const ConstView& picture) const {
    const Format& size = picture.format();
    const std::int64_t width = std::max(size.width, kKeyOffset + kKeyWidth);
    const Format whole{width + 2 * kMargin, size.height + 3 * kMargin + 3 * kLineHeight, 3};
    Image image(whole);
    const Canvas sheet(image);
    sheet.fill({0, 0, whole.width, whole.height}, kWhite);
    const Region area{kMargin + (width - size.width) / 2, kMargin, size.width, size.height};
    copy(picture, sheet.part(area));
    const bool labelled = draw_cells(sheet, area);
    const std::int64_t legend_top = size.height + 2 * kMargin;
    draw_scale(sheet, 2 * kMargin, legend_top);
    draw_key(sheet, kMargin + width - kKeyWidth, legend_top, labelled);
    return image;
  }

 private:
  /// Gives whether the cells had room for their labels.
  bool draw_cells(const Canvas& sheet, const Region& area) const {
    const std::int64_t rows = std::ssize(content_.cells) / columns_;
    double text_height = std::min(kTextHeight, 0.5 * static_cast<double>(area.height) / rows);
    for (const Cell& cell : content_.cells) {
      const double room = 0.78 * static_cast<double>(area.width) / columns_;
      if (!cell.label.empty())
        text_height = std::min(text_height, room / letter(cell.label, 1).width);
    }
    const bool labelled = text_height >= kLeastTextHeight;

    for (std::int64_t i = 0; i < rows * columns_; ++i) {
      const Cell& cell = content_.cells[i];
      const std::int64_t x = i % columns_ * area.width / columns_;
      const std::int64_t y = i / columns_ * area.height / rows;
      const Region box{area.x + x, area.y + y, (i % columns_ + 1) * area.width / columns_ - x,
                       (i / columns_ + 1) * area.height / rows - y};
      if (!cell.share) {
        sheet.fill(box, kGray, kOpacity / 2);
        sheet.hatch(box, kWhite, 0.6);
        continue;
      }
      const double share = *cell.share;
      sheet.fill(box, colour_at(share), kOpacity);
      if (std::min(box.width, box.height) >= kLeastRuledCell) {
        sheet.fill({box.x, box.y, box.width, 1}, kWhite, 0.5);
        sheet.fill({box.x, box.y + 1, 1, box.height - 1}, kWhite, 0.5);
      }
      // A plate in the middle has the scale's own colour, with no picture showing through.
      if (!labelled || cell.label.empty()) {
        const std::int64_t side = std::min({box.width / 3, box.height / 3, kBarHeight});
        sheet.fill({box.x + (box.width - side) / 2, box.y + (box.height - side) / 2, side, side},
                   colour_at(share));
        continue;
      }
      const std::int64_t plate_width =
          std::lround(letter(cell.label, text_height).width + text_height / 2);
      const std::int64_t plate_height = std::lround(1.6 * text_height);
      const Region plate{box.x + (box.width - plate_width) / 2,
                         box.y + (box.height - plate_height) / 2, plate_width, plate_height};
      sheet.fill(plate, colour_at(share));
      sheet.write(cell.label, centre_of(plate), 0.5, text_height, share < 0.55 ? kWhite : kInk);
    }
    return labelled;
  }

  static Point centre_of(const Region& box) {
    return {static_cast<double>(2 * box.x + box.width) / 2,
            static_cast<double>(2 * box.y + box.height) / 2};
  }

  static Point on_line(std::int64_t x, std::int64_t top, int line) {
    return centre_of({x, top + line * kLineHeight, 0, kLineHeight});
  }

  void draw_scale(const Canvas& sheet, std::int64_t left, std::int64_t top) const {
    sheet.write(content_.title, on_line(left, top, 0), 0, kTextHeight, kInk);
    const std::int64_t bar_top = top + kLineHeight + 6;
    for (std::int64_t x = 0; x < kBarWidth; ++x)
      sheet.fill({left + x, bar_top, 1, kBarHeight}, colour_at(static_cast<double>(x) / kBarWidth));
    for (const Tick& tick : content_.ticks) {
      const std::int64_t x = left + std::lround(tick.value * (kBarWidth - 2));
      sheet.fill({x, bar_top + kBarHeight, 2, 10}, kInk);
      const std::int64_t leftmost = std::lround(letter(tick.label, kTextHeight).width / 2) + 6;
      sheet.write(tick.label, on_line(std::max(x + 1, leftmost), top + 6, 2), 0.5, kTextHeight,
                  kInk);
    }
  }

  /// Explains only the marks that the map has.
  void draw_key(const Canvas& sheet, std::int64_t left, std::int64_t top, bool labelled) const {
    constexpr std::int64_t kMarkWidth = 64;
    int line = 0;
    const auto explain = [&](const char* mark, const std::string& meaning) {
      sheet.write(mark, on_line(left + kMarkWidth / 2, top, line), 0.5, kTextHeight, kInk);
      sheet.write(meaning, on_line(left + kMarkWidth + 18, top, line++), 0, kTextHeight, kInk);
    };
    const auto any_label_has = [&](const char* mark) {
      return labelled && std::ranges::any_of(content_.cells, [&](const Cell& cell) {
               return cell.label.find(mark) != cell.label.npos;
             });
    };
    if (std::ranges::any_of(content_.cells, [](const Cell& cell) { return !cell.share; })) {
      const Region swatch{left, top + 6, kMarkWidth, kLineHeight - 12};
      sheet.fill(swatch, kGray);
      sheet.hatch(swatch, kWhite, 0.6);
      explain("", content_.blank_meaning);
    }
    if (any_label_has("≤") || any_label_has("≥")) explain("≤ ≥", "at an end of the sweep");
    if (any_label_has("?")) explain("?", "weak or rival peaks");
  }

  Content content_;
  int columns_;
};

}  // namespace

std::string peak_label(const FocusResult& cell, const Axis& axis) {
  const std::string peak = fixed_text(axis.at(cell.peak), decimals_for(std::abs(axis.step) / 4));
  switch (cell.status) {
    case FocusStatus::ok: return peak;
    case FocusStatus::flat: return "";
    case FocusStatus::edge: return ((cell.peak == 0) == (axis.step > 0) ? "≤" : "≥") + peak;
    default: return peak + '?';
  }
}

Image draw_map(const ConstView& picture, std::span<const FocusResult> cells, int columns,
               const Axis& axis, const std::string& measure) {
  const bool one_frame = cells.front().scores.size() == 1;
  const Map map(one_frame ? of_scores(cells, measure) : of_peaks(cells, axis), columns);
  const Image gray = backdrop(picture);
  return map.draw(gray);
}

}  // namespace pixfuse::cli
