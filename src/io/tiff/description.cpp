#include "io/tiff/description.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/codec.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

constexpr double kMostPages = 1e15;

/// 0 unless the text starts with a finite number.
double number(std::string_view text) {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return std::isfinite(value) ? value : 0;
}

std::int64_t whole(double value, std::int64_t least) {
  return std::max(static_cast<std::int64_t>(std::clamp(value, 0.0, kMostPages)), least);
}

std::int64_t count(std::string_view text) { return whole(number(text), 1); }

/// As a real number, which cannot overflow.
double pages_of(const Stack& stack) {
  return static_cast<double>(stack.planes) * static_cast<double>(stack.channels) *
         static_cast<double>(stack.times);
}

struct Unit {
  std::string_view name;
  double size;
};

// The micro sign comes in UTF-8, as a Greek letter, in Latin-1, and in Java's and XML's escapes.
constexpr auto kMicrometres = std::to_array<Unit>({{"micron", 1},
                                                   {"microns", 1},
                                                   {"um", 1},
                                                   {"\xC2\xB5m", 1},
                                                   {"\xCE\xBCm", 1},
                                                   {"\xB5m", 1},
                                                   {"\\u00B5m", 1},
                                                   {"&#181;m", 1},
                                                   {"&#xB5;m", 1},
                                                   {"nm", 1e-3},
                                                   {"mm", 1e3},
                                                   {"cm", 1e4},
                                                   {"m", 1e6},
                                                   {"meter", 1e6},
                                                   {"in", kMicrometresPerInch},
                                                   {"inch", kMicrometresPerInch}});
constexpr auto kSeconds = std::to_array<Unit>({{"", 1},
                                               {"s", 1},
                                               {"sec", 1},
                                               {"ms", 1e-3},
                                               {"msec", 1e-3},
                                               {"min", 60},
                                               {"h", 3600},
                                               {"hr", 3600}});

/// 0 if it is unknown.
double size_of(std::span<const Unit> units, std::string_view name) {
  const auto found = std::ranges::find(units, name, &Unit::name);
  return found == units.end() ? 0 : found->size;
}

/// The text between `before` and the next of the characters `ends`.
std::string_view after(std::string_view text, std::string_view before, std::string_view ends) {
  const std::size_t at = text.find(before);
  if (at == text.npos) return {};
  text.remove_prefix(at + before.size());
  return text.substr(0, text.find_first_of(ends));
}

/// Lines such as `slices=34`. Channels change fastest, then planes.
Description parse_imagej(std::string_view text, const TiffContents& contents) {
  const auto value = [&](std::string_view key) {
    return after(text, concat('\n', key, '='), "\r\n");
  };
  const std::int64_t pages =
      contents.directories == 1 ? count(value("images")) : contents.directories;
  Stack stack{Stack::Kind::imagej, count(value("slices")), count(value("channels")),
              count(value("frames"))};
  if (pages_of(stack) != static_cast<double>(pages)) stack = {.kind = stack.kind, .planes = pages};
  const double unit = size_of(kMicrometres, value("unit"));
  const double z_unit = value("zunit").empty() ? unit : size_of(kMicrometres, value("zunit"));
  stack.spacing = std::abs(number(value("spacing"))) * z_unit;
  stack.interval = std::abs(number(value("finterval"))) * size_of(kSeconds, value("tunit"));
  return {.stack = stack, .inches_per_unit = unit / kMicrometresPerInch};
}

/// The start tags of the XML elements with that name, in any namespace.
std::vector<std::string_view> elements(std::string_view xml, std::string_view name) {
  std::vector<std::string_view> found;
  for (std::size_t at = xml.find('<'); at != xml.npos;) {
    const std::size_t next = xml.find('<', at + 1);
    const std::string_view tag = xml.substr(at + 1, next - at - 1);
    const std::string_view full_name = tag.substr(0, tag.find_first_of(" \t\r\n/>"));
    if (full_name.substr(full_name.find(':') + 1) == name) found.push_back(tag);
    at = next;
  }
  return found;
}

std::string_view attribute(std::string_view element, std::string_view name) {
  for (std::size_t at = 0; (at = element.find(name, at + 1)) != element.npos;) {
    const std::string_view rest = element.substr(at + name.size());
    if (element[at - 1] <= ' ' && (rest.starts_with("=\"") || rest.starts_with("='")))
      return after(rest, rest.substr(0, 2), rest.substr(1, 1));
  }
  return {};
}

/// In micrometres.
double physical_size(std::string_view pixels, char axis) {
  const std::string_view unit = attribute(pixels, concat("PhysicalSize", axis, "Unit"));
  return std::abs(number(attribute(pixels, concat("PhysicalSize", axis)))) *
         (unit.empty() ? 1 : size_of(kMicrometres, unit));
}

/// Acquisition programs store pages as they come, and name each one's directory.
std::vector<std::int64_t> ome_directories(std::string_view xml, const Stack& stack) {
  const std::vector<std::string_view> entries = elements(xml, "TiffData");
  if (std::ssize(entries) != stack.pages()) return {};
  std::vector<std::int64_t> directories(entries.size());
  std::vector<bool> placed(entries.size());
  std::vector<bool> used(entries.size());
  for (const std::string_view entry : entries) {
    const auto index = [&](std::string_view name) {
      return whole(number(attribute(entry, name)), 0);
    };
    const Stack::Place place{index("FirstZ"), index("FirstC"), index("FirstT")};
    const std::int64_t directory = index("IFD");
    if (place.plane >= stack.planes || place.channel >= stack.channels ||
        place.time >= stack.times || directory >= stack.pages()) {
      return {};
    }
    const std::int64_t page = stack.page_at(place);
    if (placed[page] || used[directory]) return {};
    placed[page] = used[directory] = true;
    directories[page] = directory;
  }
  return directories;
}

Description parse_ome(std::string_view xml, const TiffContents& contents) {
  Description found{{.planes = contents.directories}};
  const std::vector<std::string_view> series = elements(xml, "Pixels");
  if (series.empty()) return found;
  const std::string_view pixels = series.front();
  found.resolution = resolution_of(kMicrometresPerInch / physical_size(pixels, 'X'),
                                   kMicrometresPerInch / physical_size(pixels, 'Y'));
  Stack stack{
      Stack::Kind::ome, count(attribute(pixels, "SizeZ")),
      std::max<std::int64_t>(count(attribute(pixels, "SizeC")) / contents.samples_in_pixel, 1),
      count(attribute(pixels, "SizeT")), ""};
  for (const char letter : attribute(pixels, "DimensionOrder")) {
    if (letter != 'X' && letter != 'Y') stack.order += static_cast<char>(letter - 'A' + 'a');
  }
  if (!std::ranges::is_permutation(stack.order, std::string_view("czt"))) return found;
  stack.spacing = physical_size(pixels, 'Z');
  stack.interval = std::abs(number(attribute(pixels, "TimeIncrement"))) *
                   size_of(kSeconds, attribute(pixels, "TimeIncrementUnit"));

  const auto directories = static_cast<double>(contents.directories);
  if (series.size() > 1 && pages_of(stack) * static_cast<double>(series.size()) == directories &&
      (stack.times == 1 || stack.order.ends_with('t'))) {
    // Several positions or wells. As time points, they at least stay sweeps of their own.
    std::erase(stack.order, 't');
    stack.order += 't';
    stack.times *= std::ssize(series);
    stack.interval = 0;
  }
  if (pages_of(stack) != directories) return found;
  found.stack = stack;
  found.directories = ome_directories(xml, stack);
  return found;
}

/// tifffile's `{"shape": [9, 48, 64], "truncated": true}`, which has one directory for all pages.
std::int64_t truncated_pages(std::string_view text, const TiffContents& contents) {
  double samples = 1;
  for (std::string_view shape = after(text, "[", "]"); !shape.empty();
       shape = after(shape, ", ", ""))
    samples *= number(shape);
  return samples >= contents.samples_in_page ? whole(samples / contents.samples_in_page, 1) : 1;
}

std::string xml_attribute(std::string_view name, const auto& value) {
  return concat(' ', name, "=\"", value, '"');
}

}  // namespace

bool is_stack_description(std::string_view text) {
  return starts_with_any(text, {"ImageJ=", "{\"shape\""}) || contains_any(text, {"<OME", ":OME "});
}

Description parse_description(std::string_view text, const TiffContents& contents) {
  if (text.starts_with("ImageJ=")) return parse_imagej(text, contents);
  if (text.find("OME") != text.npos) return parse_ome(text, contents);
  if (contents.directories == 1 && text.starts_with("{\"shape\"") &&
      text.find("\"truncated\": true") != text.npos) {
    return {{.planes = truncated_pages(text, contents)}};
  }
  return {{.planes = contents.directories}};
}

std::string imagej_description(const Stack& stack, bool has_resolution) {
  std::string text = concat("ImageJ=1.11a\nimages=", stack.pages(), '\n');
  if (stack.channels > 1) text += concat("channels=", stack.channels, "\nmode=grayscale\n");
  if (stack.planes > 1) text += concat("slices=", stack.planes, '\n');
  if (stack.times > 1) text += concat("frames=", stack.times, '\n');
  if (stack.channels > 1 || stack.times > 1) text += "hyperstack=true\n";
  if (has_resolution || stack.spacing > 0) text += "unit=micron\n";
  if (stack.spacing > 0) text += concat("spacing=", stack.spacing, '\n');
  if (stack.interval > 0) text += concat("finterval=", stack.interval, '\n');
  return text;
}

std::string ome_description(const Stack& stack, const Format& format, bool bilevel, bool big_endian,
                            std::optional<Resolution> resolution) {
  std::string order = "XY";
  for (const char letter : stack.order) order += static_cast<char>(letter - 'a' + 'A');
  const char* type =
      format.type == Type::f32 ? "float" : (format.type == Type::u16 ? "uint16" : "uint8");
  std::string xml =
      concat(R"(<?xml version="1.0" encoding="UTF-8"?>)",
             R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" Creator="pixfuse">)",
             R"(<Image ID="Image:0"><Pixels ID="Pixels:0")",
             xml_attribute("BigEndian", big_endian ? "true" : "false"),
             xml_attribute("DimensionOrder", order), xml_attribute("Type", bilevel ? "bit" : type),
             xml_attribute("SizeX", format.width), xml_attribute("SizeY", format.height),
             xml_attribute("SizeZ", stack.planes),
             xml_attribute("SizeC", stack.channels * format.channels),
             xml_attribute("SizeT", stack.times));
  if (format.channels > 1) xml += xml_attribute("Interleaved", "true");
  if (resolution) {
    xml += xml_attribute("PhysicalSizeX", kMicrometresPerInch / resolution->x);
    xml += xml_attribute("PhysicalSizeY", kMicrometresPerInch / resolution->y);
  }
  if (stack.spacing > 0) xml += xml_attribute("PhysicalSizeZ", stack.spacing);
  if (stack.interval > 0) xml += xml_attribute("TimeIncrement", stack.interval);
  xml += '>';
  for (std::int64_t channel = 0; channel < stack.channels; ++channel) {
    xml += concat("<Channel", xml_attribute("ID", concat("Channel:0:", channel)),
                  xml_attribute("SamplesPerPixel", format.channels), "/>");
  }
  return concat(xml, R"(<TiffData IFD="0")", xml_attribute("PlaneCount", stack.pages()),
                "/></Pixels></Image></OME>");
}

}  // namespace pixfuse::io
