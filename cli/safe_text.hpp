// File names can hold anything, and must stay text wherever they are printed.
#pragma once

#include <string>
#include <string_view>

namespace pixfuse::cli {

/// With `?` for each character that would break a row, command a terminal, or turn the text around.
std::string printable(std::string_view text);

/// JSON with those characters as escapes, which mean the same to a parser.
std::string with_json_escapes(std::string_view json);

/// In characters, not bytes.
std::size_t width_of(std::string_view text);

/// A cell of CSV that a spreadsheet shows as this text, and does not evaluate. If standard output
/// is a terminal, it is `printable` too.
std::string csv_text(const std::string& text);

}  // namespace pixfuse::cli
