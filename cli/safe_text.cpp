#include "safe_text.hpp"

#include <algorithm>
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

}  // namespace

std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return text;
}

// A leading apostrophe keeps it text. Quotes also guard semicolons and tabs, at which some
// spreadsheets split.
std::string csv_text(const std::string& text) {
  std::string cell = would_be_evaluated(text) ? "'" + text : text;
  if (cell.find_first_of(",;\"\t\r\n") == cell.npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace pixfuse::cli
