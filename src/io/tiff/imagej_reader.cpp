#include <tiff.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "io/text.hpp"
#include "io/tiff/display_table.hpp"
#include "io/tiff/imagej.hpp"
#include "io/tiff/imagej_parts.hpp"
#include "io/tiff/wording.hpp"

namespace pixfuse::io {
namespace {

/// The lines of a description, which Java wrote as `Properties`.
class Properties {
 public:
  explicit Properties(std::string_view text) {
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
      const std::string_view key = line.substr(0, line.find('='));
      values_.insert_or_assign(key, skip(line, key.size() + 1));
      text = skip(text, line.size() + 1);
    }
  }

  [[nodiscard]] std::optional<double> number(std::string_view key) const {
    return stated_number(raw(key));
  }
  [[nodiscard]] std::int64_t count(std::string_view key) const { return stated_count(raw(key), 1); }

  /// In UTF-8, from escapes such as `\u00B5`.
  [[nodiscard]] std::string text(std::string_view key, std::string_view otherwise = {}) const {
    const std::u16string escaped = to_utf16(raw(key).empty() ? otherwise : raw(key));
    std::u16string units;
    for (std::size_t i = 0; i < escaped.size(); ++i) {
      const std::string digits = from_utf16(escaped.substr(i, 6));
      std::uint16_t unit = 0;
      const bool is_escape =
          digits.size() == 6 && digits.starts_with("\\u") &&
          std::from_chars(&digits[2], digits.data() + 6, unit, 16).ptr == digits.data() + 6;
      units += is_escape ? unit : escaped[i];
      if (is_escape) i += 5;
    }
    return from_utf16(units);
  }

 private:
  [[nodiscard]] std::string_view raw(std::string_view key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? std::string_view() : found->second;
  }

  std::map<std::string_view, std::string_view> values_;
};

/// ImageJ measures in pixels where it has no unit.
std::string unit_in(const Properties& lines, std::string_view key) {
  return lines.text(key, lines.text("unit", "pixel"));
}

/// As `Stack` holds it.
std::string unit_unless(std::string unit, std::string_view usual) {
  return unit == usual ? std::string() : std::move(unit);
}

void read_axes(const Properties& lines, TiffSeries& series, Description& found) {
  const std::int64_t directories = std::ssize(series.directories);
  const std::int64_t pages = directories == 1 ? lines.count("images") : directories;
  Stack& stack = series.stack;
  stack = {Stack::Kind::imagej, lines.count("slices"), lines.count("channels"),
           lines.count("frames")};
  // As real numbers, which cannot overflow.
  const double described = static_cast<double>(stack.planes) * static_cast<double>(stack.channels) *
                           static_cast<double>(stack.times);
  if (described == static_cast<double>(pages)) return;
  if (described > 1) {
    found.notes.push_back(concat("ImageJ's description is of ", described, " pages, but there are ",
                                 pages, ", so they are read as plain pages"));
  }
  stack = {.kind = stack.kind, .planes = pages};
}

/// The tags count pixels to the unit that the description names.
void read_pixel_size(const Properties& lines, const DirectoryChain& chain, TiffSeries& series,
                     Microscopy& common) {
  const std::vector<TagField> fields = chain.fields(0);
  if (lines.text("unit").empty() && !chain.resolution_unit(0).empty()) return;
  series.overrides_resolution = true;
  const std::array units{unit_in(lines, "unit"), unit_in(lines, "yunit")};
  std::array<double, 2> steps{};
  for (const int axis : {0, 1}) {
    const auto field = find_field(fields, axis == 0 ? TIFFTAG_XRESOLUTION : TIFFTAG_YRESOLUTION);
    if (!field || field->type != TIFF_RATIONAL) return;
    steps[axis] = static_cast<double>(chain.reader().number(*field, 1)) /
                  static_cast<double>(chain.reader().number(*field, 0));
    if (!std::isnormal(steps[axis])) return;
  }
  series.resolution = resolution_of(kMicrometresPerInch / (steps[0] * micrometres_in(units[0])),
                                    kMicrometresPerInch / (steps[1] * micrometres_in(units[1])));
  if (series.resolution) {
    series.stack.pixel_unit = unit_unless(units[0], "micron");
  } else if (steps != std::array{1.0, 1.0} || !units[0].starts_with("pixel")) {
    common.scale = {Quantity{steps[0], units[0]}, Quantity{steps[1], units[1]}};
  }
}

void read_steps(const Properties& lines, Stack& stack, Microscopy& common, Description& found) {
  const std::string unit = unit_in(lines, "zunit");
  // ImageJ leaves out a spacing of 1.
  const double spacing = std::abs(lines.number("spacing").value_or(stack.planes > 1 ? 1 : 0));
  stack.spacing = spacing * micrometres_in(unit);
  if (stack.spacing > 0) {
    stack.spacing_unit = unit_unless(unit, "micron");
  } else if (spacing > 0 && (spacing != 1 || !unit.starts_with("pixel"))) {
    common.scale[2] = {spacing, unit};
  }

  const double interval = std::abs(lines.number("finterval").value_or(0));
  const std::string time_unit = lines.text("tunit");
  stack.interval = interval * seconds_in(time_unit);
  if (stack.interval > 0) {
    stack.time_unit = unit_unless(time_unit, "sec");
  } else if (interval > 0) {
    found.notes.push_back(
        concat("its frame interval is left out, since '", time_unit, "' is no unit of time"));
  }
}

/// A 32-bit image has only a unit, and no function.
std::optional<Calibration> calibration_in(const Properties& lines) {
  constexpr int kNoFunction = 20;
  if (!lines.number("cf") && lines.text("vunit").empty()) return std::nullopt;
  const double function = lines.number("cf").value_or(kNoFunction);
  Calibration calibration{.function = static_cast<int>(std::clamp(function, 0.0, 1000.0)),
                          .unit = lines.text("vunit")};
  while (const auto next = lines.number(concat('c', calibration.coefficients.size())))
    calibration.coefficients.push_back(*next);
  return calibration;
}

std::optional<std::array<double, 2>> pair_in(const Properties& lines, std::string_view first,
                                             std::string_view second) {
  if (!lines.number(first) && !lines.number(second)) return std::nullopt;
  return std::array{lines.number(first).value_or(0), lines.number(second).value_or(0)};
}

ImagejParts parts_in(const DirectoryChain& chain) {
  const std::vector<TagField> fields = chain.fields(0);
  const TagReader& reader = chain.reader();
  std::string sizes(reader.raw(find_field(fields, kImagejSizesTag).value_or(TagField())));
  reader.style().reorder(sizes, TIFF_LONG);
  return {reader.style(), sizes,
          reader.raw(find_field(fields, kImagejPartsTag).value_or(TagField()))};
}

/// ImageJ has no names for channels, but its users give all slices of a channel one label.
std::vector<Stack::Channel> channels_by_label(const Stack& stack,
                                              const std::vector<std::string>& labels) {
  if (stack.channels == 1 || std::ssize(labels) != stack.pages()) return {};
  for (std::int64_t page = 0; page < stack.pages(); ++page) {
    if (labels[page].empty() || labels[page] != labels[page % stack.channels]) return {};
  }
  std::vector<Stack::Channel> channels;
  for (std::int64_t c = 0; c < stack.channels; ++c) channels.push_back({labels[c]});
  return channels;
}

void read_parts(const ImagejParts& parts, const Microscopy& common, TiffSeries& series) {
  const auto ranges = parts.ranges();
  const auto tables = parts.tables();
  const std::int64_t channels = series.stack.channels;
  const bool has_ranges = std::ssize(ranges) >= channels;
  const bool has_tables = std::ssize(tables) >= channels;
  series.annotations.channels.assign(has_ranges || has_tables ? channels : 1, common);
  for (std::size_t c = 0; c < series.annotations.channels.size(); ++c) {
    if (has_ranges) series.annotations.channels[c].display_range = ranges[c];
    if (has_tables) series.annotations.channels[c].display_table = tables[c];
  }
  const std::vector<std::string> labels = parts.labels();
  for (std::int64_t page = 0; page < std::min(std::ssize(labels), series.stack.pages()); ++page) {
    if (!labels[page].empty()) series.annotations.pages[page].label = labels[page];
  }
  series.stack.channel_list = channels_by_label(series.stack, labels);
}

}  // namespace

void read_imagej(std::string_view text, const DirectoryChain& chain, Description& found) {
  const Properties lines(text);
  TiffSeries series = plain_series(chain.pages());
  series.has_display_tables = true;
  read_axes(lines, series, found);
  if (const std::string mode = lines.text("mode"); is_among(mode, {"composite", "color"}))
    series.stack.display_mode = mode;
  Microscopy common{.calibration = calibration_in(lines),
                    .display_range = pair_in(lines, "min", "max"),
                    .display_table = read_display_table(chain, series.directories.front()),
                    .origin = pair_in(lines, "xorigin", "yorigin")};
  read_pixel_size(lines, chain, series, common);
  read_steps(lines, series.stack, common, found);
  read_parts(parts_in(chain), common, series);
  found.series.push_back(std::move(series));
}

}  // namespace pixfuse::io
