// How descriptions of stacks spell numbers, units and names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pixfuse::io {

inline constexpr double kMicrometresPerInch = 25'400;

/// Nothing unless the text starts with a finite number.
std::optional<double> stated_number(std::string_view text);
/// A count or an index, from `least` to far beyond any file's.
std::int64_t stated_count(std::string_view text, std::int64_t least);
/// Without the noise that a change of unit leaves in the last digits.
std::string decimal(double value);

/// The size of a unit; 0 if it is not one of that kind. An empty name is a micrometre or a second.
double micrometres_in(std::string_view unit);
double seconds_in(std::string_view unit);
/// OME's one spelling of a length or a time, such as `µm` for `micron`. Others stay as they are.
std::string_view ome_unit(std::string_view unit);

/// The code points of UTF-8, or else of Latin-1, which older programs write.
std::wstring code_points(std::string_view text);
/// Either of those as UTF-8, without the control characters that XML forbids.
std::string clean_utf8(std::string_view text);
/// Java's strings.
std::u16string to_utf16(std::string_view text);
std::string from_utf16(std::u16string_view units);

}  // namespace pixfuse::io
