#include <tiff.h>

#include <algorithm>

#include "io/text.hpp"
#include "io/tiff/display_table.hpp"
#include "io/tiff/imagej.hpp"
#include "io/tiff/imagej_parts.hpp"
#include "io/tiff/wording.hpp"

namespace pixfuse::io {
namespace {

/// A line of the description, in ASCII with Java's escapes.
std::string property(std::string_view key, std::string_view value) {
  std::string line = concat(key, '=');
  for (const char16_t unit : to_utf16(value)) {
    const bool is_plain = unit >= ' ' && unit <= '~' && unit != '\\';
    line += is_plain ? std::string(1, static_cast<char>(unit)) : "\\u";
    for (int shift = 12; !is_plain && shift >= 0; shift -= 4)
      line += "0123456789ABCDEF"[unit >> shift & 0xF];
  }
  return line + '\n';
}

std::string property(std::string_view key, double value) { return property(key, decimal(value)); }

std::string axis_lines(const Stack& stack) {
  std::string text = concat("ImageJ=1.11a\nimages=", stack.pages(), '\n');
  if (stack.channels > 1) {
    text += concat("channels=", stack.channels, '\n',
                   property("mode", stack.display_mode.empty() ? "grayscale" : stack.display_mode));
  }
  if (stack.planes > 1) text += concat("slices=", stack.planes, '\n');
  if (stack.times > 1) text += concat("frames=", stack.times, '\n');
  if (stack.channels > 1 || stack.times > 1) text += "hyperstack=true\n";
  if (stack.interval <= 0) return text;
  const bool has_unit = !stack.time_unit.empty() && seconds_in(stack.time_unit) > 0;
  text += property("finterval", stack.interval / seconds_in(has_unit ? stack.time_unit : ""));
  return has_unit ? text + property("tunit", stack.time_unit) : text;
}

Quantity length_in(double micrometres, const std::string& unit) {
  const std::string known = unit.empty() || micrometres_in(unit) == 0 ? "micron" : unit;
  return {micrometres / micrometres_in(known), known};
}

/// From one sample to the next, along x, y and z.
std::array<std::optional<Quantity>, 3> steps_of(const WrittenSeries& series) {
  const Stack& stack = series.stack;
  std::array steps = series.annotations.of_channel(0).scale;
  if (const auto& resolution = series.first().resolution) {
    steps[0] = length_in(kMicrometresPerInch / resolution->x, stack.pixel_unit);
    steps[1] = length_in(kMicrometresPerInch / resolution->y, stack.pixel_unit);
  }
  if (stack.spacing > 0) steps[2] = length_in(stack.spacing, stack.spacing_unit);
  return steps;
}

void set_pixel_size(TiffDirectory& tags, const Quantity& width, const Quantity& height) {
  if (!(width.value > 0 && height.value > 0)) return;
  tags.set_fraction(TIFFTAG_XRESOLUTION, 1 / width.value);
  tags.set_fraction(TIFFTAG_YRESOLUTION, 1 / height.value);
  tags.set_shorts(TIFFTAG_RESOLUTIONUNIT, {RESUNIT_NONE});
}

/// The description names the units, and the tags give the size of a pixel in them.
std::string scale_lines(const WrittenSeries& series) {
  const auto [x, y, z] = steps_of(series);
  const bool has_size = x && y;
  if (!has_size && !z) return {};
  const std::string& unit = has_size ? x->unit : z->unit;
  std::string text = property("unit", unit);
  if (has_size && y->unit != unit) text += property("yunit", y->unit);
  if (z) text += property("spacing", z->value);
  // ImageJ would take a spacing that is not known for one unit.
  if (z ? z->unit != unit : series.stack.planes > 1)
    text += property("zunit", z ? z->unit : "pixel");
  for (Run& run : series.runs) {
    run.resolution.reset();
    if (has_size) set_pixel_size(run.tags, *x, *y);
  }
  return text;
}

std::string origin_lines(const Microscopy& microscopy) {
  const auto& origin = microscopy.origin;
  return origin ? property("xorigin", (*origin)[0]) + property("yorigin", (*origin)[1]) : "";
}

std::string value_lines(const Microscopy& microscopy) {
  std::string text;
  if (const auto& calibration = microscopy.calibration) {
    text += concat("cf=", calibration->function, '\n');
    for (std::size_t i = 0; i < calibration->coefficients.size(); ++i)
      text += concat('c', i, '=', calibration->coefficients[i], '\n');
    text += property("vunit", calibration->unit);
  }
  if (const auto& range = microscopy.display_range)
    text += concat("min=", (*range)[0], "\nmax=", (*range)[1], '\n');
  return text;
}

const Stack::Channel* listed_channel(const Stack& stack, std::int64_t channel) {
  return std::ssize(stack.channel_list) == stack.channels ? &stack.channel_list[channel] : nullptr;
}

/// A page without a label gets the name of its channel. Empty if none has either.
std::vector<std::string> labels_of(const WrittenSeries& series) {
  const Stack& stack = series.stack;
  if (series.annotations.pages.empty() && stack.channel_list.empty()) return {};
  std::vector<std::string> labels(stack.pages());
  for (std::int64_t page = 0; page < stack.pages(); ++page) {
    if (const auto* channel = listed_channel(stack, page % stack.channels))
      labels[page] = channel->name;
  }
  for (const auto& [page, own] : series.annotations.pages) {
    if (!own.label.empty()) labels[page] = own.label;
  }
  return std::ranges::all_of(labels, &std::string::empty) ? std::vector<std::string>() : labels;
}

/// One for each channel, or none.
std::vector<std::vector<std::uint8_t>> tables_of(const WrittenSeries& series) {
  std::vector<std::vector<std::uint8_t>> tables;
  bool has_any = false;
  for (std::int64_t c = 0; c < series.stack.channels; ++c) {
    const auto& table = series.annotations.of_channel(c).display_table;
    const Stack::Channel* channel = listed_channel(series.stack, c);
    const auto colour = channel == nullptr ? std::nullopt : channel->colour;
    const bool has_table = std::ssize(table) == 3 * kTableLevels;
    has_any |= has_table || colour.has_value();
    tables.push_back(
        has_table ? table : ramp_to(colour.value_or(std::array<std::uint8_t, 3>{255, 255, 255})));
  }
  if (!has_any || series.first().shape.samples > 1) tables.clear();
  return tables;
}

/// One for each channel, or none.
std::vector<std::array<double, 2>> ranges_of(const WrittenSeries& series) {
  std::vector<std::array<double, 2>> ranges;
  for (std::int64_t c = 0; c < series.stack.channels; ++c) {
    const auto& range = series.annotations.of_channel(c).display_range;
    if (!range) return {};
    ranges.push_back(*range);
  }
  return ranges;
}

}  // namespace

void describe_for_imagej(const WrittenSeries& series, TiffStyle style, Remarks& remarks) {
  const Microscopy& common = series.annotations.of_channel(0);
  TiffDirectory& tags = series.first().tags;
  tags.set_text(TIFFTAG_IMAGEDESCRIPTION, concat(axis_lines(series.stack), scale_lines(series),
                                                 origin_lines(common), value_lines(common)));
  const auto labels = labels_of(series);
  const auto tables = tables_of(series);
  const auto ranges = ranges_of(series);
  const bool has_channels = series.stack.channels > 1;
  ImagejParts parts(style);
  if (!labels.empty()) parts.add_labels(labels);
  if (has_channels && !ranges.empty()) parts.add_ranges(ranges);
  if (has_channels && !tables.empty()) parts.add_tables(tables);
  parts.put_in(tags);
  // Unless it shows each channel in its own colour, ImageJ looks only at the pages' own table.
  if (!tables.empty() && (!has_channels || series.stack.display_mode.empty()) &&
      std::ranges::count(tables, tables.front()) == std::ssize(tables)) {
    for (Run& run : series.runs) set_display_table(run.tags, run.code, tables.front());
  }
  for (const auto& [page, own] : series.annotations.pages) {
    if (own != Annotations::OfPage{own.label})
      remarks.lose("the times and positions of the planes");
  }
}

std::string updated_imagej(std::string_view text, const Microscopy& now) {
  std::string kept;
  std::string origin = origin_lines(now);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    const std::string_view key = line.substr(0, line.find('='));
    const bool is_coefficient = key.size() == 2 && key[0] == 'c' && key[1] >= '0' && key[1] <= '9';
    const bool is_outdated =
        (!now.display_range && is_among(key, {"min", "max"})) ||
        (!now.calibration && (is_coefficient || is_among(key, {"cf", "vunit", "zeroclip"})));
    if (is_among(key, {"xorigin", "yorigin"})) {
      kept += std::exchange(origin, {});
    } else if (!is_outdated) {
      kept += line;
    }
    text.remove_prefix(line.size());
  }
  return kept;
}

void update_imagej_tags(TiffDirectory& tags, const Microscopy& now, TiffStyle style) {
  if (now.scale[0] && now.scale[1]) set_pixel_size(tags, *now.scale[0], *now.scale[1]);
  if (now.display_range) return;
  ImagejParts parts(style, tags.value(kImagejSizesTag), tags.value(kImagejPartsTag));
  if (parts.erase_ranges()) parts.put_in(tags);
}

}  // namespace pixfuse::io
