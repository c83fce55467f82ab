#include "io/tiff/wording.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <pugixml.hpp>
#include <span>

#include "io/text.hpp"

namespace pixfuse::io {
namespace {

struct Unit {
  double size;
  std::array<std::string_view, 8> names;  ///< OME's comes first.
};

// The micro sign and the Greek letter look alike, as do the letter Å and the ångström sign.
constexpr auto kLengths = std::to_array<Unit>({
    {1, {"\u00B5m", "\u03BCm", "um", "micron", "micrometer", "micrometre"}},
    {1e-6, {"pm", "picometer", "picometre"}},
    {1e-4, {"\u00C5", "\u212B", "A", "angstrom", "\u00C5ngstr\u00F6m", "\u00E5ngstr\u00F6m"}},
    {1e-3, {"nm", "nanometer", "nanometre"}},
    {1e3, {"mm", "millimeter", "millimetre"}},
    {1e4, {"cm", "centimeter", "centimetre"}},
    {1e6, {"m", "meter", "metre"}},
    {1e9, {"km", "kilometer", "kilometre"}},
    {kMicrometresPerInch, {"in", "inch", "inches"}},
    {12 * kMicrometresPerInch, {"ft", "foot", "feet"}},
});
constexpr auto kTimes = std::to_array<Unit>({
    {1, {"s", "sec", "second"}},
    {1e-15, {"fs", "femtosecond"}},
    {1e-12, {"ps", "picosecond"}},
    {1e-9, {"ns", "nsec", "nanosecond"}},
    {1e-6, {"\u00B5s", "\u03BCs", "us", "usec", "microsecond"}},
    {1e-3, {"ms", "msec", "millisecond"}},
    {60, {"min", "minute"}},
    {3600, {"h", "hr", "hour"}},
    {86'400, {"d", "day"}},
});

/// A word may be a plural, and in any letter case. A symbol may not: `Mm` is not `mm`.
const Unit* find_unit(std::span<const Unit> units, std::string_view name) {
  if (name.empty()) return units.data();
  std::string word = lower_case(name);
  if (word.ends_with('s')) word.pop_back();
  const auto found = std::ranges::find_if(units, [&](const Unit& unit) {
    return std::ranges::any_of(unit.names, [&](std::string_view each) {
      return each == name || (each == word && each.size() > 2) || (each == "hr" && word == each);
    });
  });
  return found == units.end() ? nullptr : &*found;
}

constexpr char32_t kHighSurrogates = 0xD800;
constexpr char32_t kLowSurrogates = 0xDC00;
constexpr char32_t kBeyondSurrogates = 0xE000;
constexpr char32_t kBeyondOneUnit = 0x1'0000;

}  // namespace

std::optional<double> stated_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" +"), text.size()));
  double value = 0;
  const auto error = std::from_chars(text.data(), text.data() + text.size(), value).ec;
  // The bound leaves room to change the unit.
  return error == std::errc() && std::abs(value) < 1e290 ? std::optional(value) : std::nullopt;
}

std::int64_t stated_count(std::string_view text, std::int64_t least) {
  constexpr double kMost = 1e15;
  const double value = std::clamp(stated_number(text).value_or(0), 0.0, kMost);
  return std::max(static_cast<std::int64_t>(value), least);
}

std::string decimal(double value) {
  constexpr int kDigits = 15;
  std::array<char, 32> text{};
  const auto result = std::to_chars(text.data(), text.data() + text.size(), value,
                                    std::chars_format::general, kDigits);
  return {text.data(), result.ptr};
}

double micrometres_in(std::string_view unit) {
  const Unit* found = find_unit(kLengths, unit);
  return found == nullptr ? 0 : found->size;
}

double seconds_in(std::string_view unit) {
  const Unit* found = find_unit(kTimes, unit);
  return found == nullptr ? 0 : found->size;
}

std::string_view ome_unit(std::string_view unit) {
  if (unit.empty()) return unit;
  const Unit* found = find_unit(kLengths, unit);
  if (found == nullptr) found = find_unit(kTimes, unit);
  return found == nullptr ? unit : found->names.front();
}

std::wstring code_points(std::string_view text) {
  // pugixml skips the bytes that are not UTF-8, so such a text does not come back the same.
  std::wstring points = pugi::as_wide(std::string(text));
  if (pugi::as_utf8(points) == text) return points;
  points.clear();
  for (const unsigned char byte : text) points += static_cast<wchar_t>(byte);
  return points;
}

std::string clean_utf8(std::string_view text) {
  std::wstring points = code_points(text);
  std::erase_if(points, [](char32_t point) {
    return point < ' ' || (point >= kHighSurrogates && point < kBeyondSurrogates) ||
           point == 0xFFFE || point == 0xFFFF || point > 0x10'FFFF;
  });
  return pugi::as_utf8(points);
}

std::u16string to_utf16(std::string_view text) {
  std::u16string units;
  for (const char32_t point : code_points(text)) {
    if (point < kBeyondOneUnit) {
      units += static_cast<char16_t>(point);
    } else {
      units += static_cast<char16_t>(kHighSurrogates + ((point - kBeyondOneUnit) >> 10));
      units += static_cast<char16_t>(kLowSurrogates + (point & 0x3FF));
    }
  }
  return units;
}

std::string from_utf16(std::u16string_view units) {
  std::wstring points;
  char32_t high = 0;
  for (const char32_t unit : units) {
    if (unit < kHighSurrogates || unit >= kBeyondSurrogates) {
      points += static_cast<wchar_t>(unit);
    } else if (unit >= kLowSurrogates && high != 0) {
      points += static_cast<wchar_t>(kBeyondOneUnit + ((high - kHighSurrogates) << 10) +
                                     (unit - kLowSurrogates));
    }
    high = unit >= kHighSurrogates && unit < kLowSurrogates ? unit : 0;
  }
  return pugi::as_utf8(points);
}

}  // namespace pixfuse::io
