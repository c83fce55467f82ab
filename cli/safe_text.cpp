#include "safe_text.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <string_view>

namespace pixfuse::cli {
namespace {

/// Whether a spreadsheet would take it for a formula, or for a number, date or time.
bool would_be_evaluated(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  const bool formula = first != text.npos && text.find_first_of("=+-@\t\r\n") == first;
  const bool numeric = text.find_first_not_of("0123456789 .,:/%+-eE") == text.npos &&
                       text.find_first_of("0123456789") != text.npos;
  return formula || numeric;
}

/// The controls of ASCII and Latin-1, and Unicode's line breaks and marks of direction.
bool is_control(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c < 0xA0) || c == 0x061C || c == 0x200E || c == 0x200F ||
         (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

/// The first character, and its length. A byte that starts no UTF-8 stands for itself, as it does
/// on a terminal of 8 bits.
std::pair<char32_t, std::size_t> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size()) return {lead, 1};
  char32_t code = lead & 0x7F >> length;
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return {lead, 1};
    code = code << 6 | (byte & 0x3F);
  }
  return {code, length};
}

std::string with_controls_as(std::string_view text, std::string (*shown)(char32_t)) {
  std::string result;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    result += is_control(code) ? shown(code) : std::string(text.substr(0, length));
    text.remove_prefix(length);
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) {
  return with_controls_as(text, [](char32_t) { return std::string("?"); });
}

std::string with_json_escapes(std::string_view json) {
  return with_controls_as(json, [](char32_t code) {
    char escape[12];
    std::snprintf(escape, sizeof escape, "\\u%04x", static_cast<unsigned>(code));
    return std::string(escape);
  });
}

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

// A leading apostrophe keeps it text. Quotes also guard semicolons and tabs, at which some
// spreadsheets split.
std::string csv_text(const std::string& text) {
  static const bool is_for_terminal = isatty(STDOUT_FILENO) != 0;
  std::string cell = would_be_evaluated(text) ? "'" + text : text;
  if (is_for_terminal) cell = printable(cell);
  if (cell.find_first_of(",;\"\t\r\n") == cell.npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace pixfuse::cli
