#include "kernel_table.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <vector>

#include "status.hpp"

namespace pixfuse::cli {
namespace {

constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kLongestQuote = 40;
// The parser holds a kernel to its limits. These leave room for titles and margins, and only keep
// a table that is far beyond them from filling the memory first.
constexpr std::size_t kMostLinesOrColumns = 1 << 17;
constexpr std::size_t kMostCells = 1 << 21;

struct Row {
  int line = 0;  ///< Counted from 1.
  std::string_view text;
  std::vector<std::string> cells;
};

[[noreturn]] void refuse_at(const Row& row, const std::string& message) {
  refuse("line " + std::to_string(row.line) + ": " + message);
}

void check_side(std::size_t count) {
  if (count > kMostLinesOrColumns) refuse("the table is too large: the limit is 65535 taps a side");
}

std::string in_quotes(std::string_view text) {
  return "'" + std::string(text.substr(0, kLongestQuote)) + "'";
}

bool has_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != text.npos;
}

bool all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == text.npos;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// Leaves out comments, and lines that hold only separators.
std::vector<Row> lines_of(std::string_view table) {
  std::vector<Row> rows;
  for (int line = 1; !table.empty(); ++line) {
    const std::string_view whole = table.substr(0, table.find('\n'));
    table.remove_prefix(std::min(whole.size() + 1, table.size()));
    // A spreadsheet's #N/A is a fault in the data, not a comment.
    const std::string_view text = trimmed(whole) == "#" ? "" : whole.substr(0, whole.find("# "));
    if (text.find_first_not_of(" \t,;\"") != text.npos) rows.push_back({line, text, {}});
    check_side(rows.size());
  }
  return rows;
}

/// Commas come after semicolons and tabs, beside which they are decimal marks.
char separator_of(std::string_view line) {
  for (const char separator : {';', '\t', ','}) {
    if (trimmed(line).find(separator) != line.npos) return separator;
  }
  return ' ';
}

/// Drops quotes, blanks around cells, and empty cells at the end.
std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted || c != separator) {
      cells.back() += c;
    } else if (separator != ' ' || !cells.back().empty()) {
      cells.emplace_back();
      check_side(cells.size());
    }
  }
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  cells.shrink_to_fit();
  return cells;
}

/// As pipeline text spells a number.
std::string with_decimal_point(std::string cell) {
  std::replace(cell.begin(), cell.end(), ',', '.');
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.erase(0, 1);
  return cell;
}

bool is_number(const std::string& cell) {
  const std::string text = with_decimal_point(cell);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(value);
}

/// Words and no number. A row with a mere typing mistake is thus refused, never skipped.
bool is_title(const Row& row) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c >= 0x80; };
  return std::any_of(row.text.begin(), row.text.end(), is_letter) &&
         std::none_of(row.cells.begin(), row.cells.end(), is_number);
}

std::vector<Row> rows_of_numbers(std::vector<Row> rows, char separator) {
  std::size_t cells = 0;
  for (Row& row : rows) {
    row.cells = cells_of(row.text, separator);
    cells += row.cells.size();
    if (cells > kMostCells) refuse("the table is too large: the limit is 1048576 taps");
  }
  rows.erase(rows.begin(), std::find_if_not(rows.begin(), rows.end(), is_title));

  // The numbers may start in any column of the sheet.
  std::ptrdiff_t margin = rows.empty() ? 0 : std::ssize(rows.front().cells);
  for (const Row& row : rows) {
    const auto first = std::find_if(row.cells.begin(), row.cells.end(),
                                    [](const std::string& cell) { return !cell.empty(); });
    margin = std::min(margin, first - row.cells.begin());
  }
  for (Row& row : rows) row.cells.erase(row.cells.begin(), row.cells.begin() + margin);
  return rows;
}

/// Whether it could be thousands in groups, like 1,024, as well as a decimal.
bool looks_grouped(std::string_view cell, char mark) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const std::size_t at = cell.find(mark);
  return at <= 3 && cell.size() == at + 4 && !cell.starts_with('0') &&
         all_digits(cell.substr(0, at)) && all_digits(cell.substr(at + 1));
}

void check_cell(const Row& row, const std::string& cell) {
  if (cell.empty()) refuse_at(row, "a cell is empty; write 0 for no weight");
  if (!is_number(cell)) {
    refuse_at(row, in_quotes(cell) +
                       " is not a number; write a row of plain numbers on each line, and start "
                       "any other line with '# '");
  }
}

/// Refuses a table in which every `mark` could be grouping thousands. One cell like 0,25 settles
/// it.
void check_grouping(const std::vector<Row>& rows, char mark) {
  const Row* doubtful_row = nullptr;
  std::string doubtful_cell;
  for (const Row& row : rows) {
    for (const std::string& cell : row.cells) {
      if (cell.find(mark) == cell.npos) continue;
      if (!looks_grouped(cell, mark)) return;
      doubtful_row = &row;
      doubtful_cell = cell;
    }
  }
  if (doubtful_row == nullptr) return;
  refuse_at(*doubtful_row,
            in_quotes(doubtful_cell) +
                " could be thousands or a decimal; drop the mark, or add a fourth decimal");
}

/// Refuses tables in which a comma could as well be a decimal mark as a separator.
void check_commas(const std::vector<Row>& rows, char separator) {
  const auto every_row = [&](auto holds) { return std::all_of(rows.begin(), rows.end(), holds); };
  const Row& first = rows.front();
  if (separator == ';' && rows.size() == 1 && has_any(first.text, ",")) {
    refuse_at(first, in_quotes(first.text) +
                         " could be several rows, or one with decimal commas; put each row on a "
                         "line, or write decimal points");
  }
  const auto could_be_fraction = [](const Row& row) {
    return row.cells.size() == 2 && (row.cells[0] == "0" || row.cells[0] == "-0") &&
           all_digits(row.cells[1]) && !has_any(trimmed(row.text), " \"");
  };
  if (separator == ',' && every_row(could_be_fraction)) {
    refuse_at(first, in_quotes(first.text) +
                         " could be two numbers, or one with a decimal comma; put a space after "
                         "the comma, or write a decimal point");
  }
}

/// Whether `cell_at(i)` is 0, 1, 2 and so on, for two cells or more.
bool counts_up(std::size_t count, const auto& cell_at) {
  for (std::size_t i = 0; i < count; ++i) {
    if (cell_at(i) != std::to_string(i)) return false;
  }
  return count > 1;
}

/// Refuses a square of numbers under or beside the headings 0, 1, 2..., which pandas writes unless
/// it is told not to. They could as well be taps.
void check_headings(const std::vector<Row>& rows) {
  const Row& first = rows.front();
  const std::size_t width = first.cells.size();
  const auto is_as_wide = [&](const Row& row) { return row.cells.size() == width; };
  if (width == 0 || !std::ranges::all_of(rows, is_as_wide)) return;

  const std::string remedy =
      "save the table without headings (in pandas, header=False, index=False), or if these are "
      "taps, write the first as 0.0";
  // Above a column of row headings, the corner is empty.
  const std::size_t corner = first.cells.front().empty() ? 1 : 0;
  if ((corner == 1 || rows.size() == width + 1) &&
      counts_up(width - corner, [&](std::size_t i) { return first.cells[corner + i]; })) {
    refuse_at(first, in_quotes(first.text) +
                         " is ambiguous: it could be a header that numbers the columns; " + remedy);
  }
  if (width == rows.size() + 1 &&
      counts_up(rows.size(), [&](std::size_t i) { return rows[i].cells.front(); })) {
    refuse_at(first, "the first column is ambiguous: it could be an index that numbers the rows; " +
                         remedy);
  }
}

}  // namespace

std::string kernel_from_table(std::string_view table) {
  const std::vector<Row> lines = lines_of(table);
  // A title may have commas of its own, so a line from the bottom decides.
  const auto last = std::find_if(lines.rbegin(), lines.rend(),
                                 [](const Row& row) { return has_any(row.text, kDigits); });
  const char separator = last == lines.rend() ? ' ' : separator_of(last->text);
  const std::vector<Row> rows = rows_of_numbers(lines, separator);
  if (rows.empty()) refuse("there is no row of numbers in this file");
  check_commas(rows, separator);
  check_headings(rows);
  // Spreadsheets that save with semicolons write decimal commas, and group with points.
  check_grouping(rows, separator == ';' ? '.' : ',');

  std::string kernel;
  for (const Row& row : rows) {
    for (const std::string& cell : row.cells) {
      check_cell(row, cell);
      kernel += with_decimal_point(cell) + ',';
    }
    if (const Row& first = rows.front(); row.cells.size() != first.cells.size()) {
      refuse_at(row, "this row has " + std::to_string(row.cells.size()) + " numbers, but line " +
                         std::to_string(first.line) + " has " + std::to_string(first.cells.size()));
    }
    kernel.back() = '/';
  }
  kernel.pop_back();
  return kernel;
}

}  // namespace pixfuse::cli
