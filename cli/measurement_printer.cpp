#include "measurement_printer.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <span>
#include <string_view>

#include "json.hpp"

namespace pixfuse::cli {
namespace {

constexpr std::string_view kFileHeading = "file";
constexpr int kFrameWidth = 5;
constexpr int kValueWidth = 14;

/// In characters, not bytes.
std::size_t width_of(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

/// Whether a spreadsheet would take it for a formula, or for a number, date or time.
bool would_be_evaluated(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  const bool formula = first != text.npos && text.find_first_of("=+-@\t\r\n") == first;
  const bool numeric = text.find_first_not_of("0123456789 .,:/%+-eE") == text.npos &&
                       text.find_first_of("0123456789") != text.npos;
  return formula || numeric;
}

/// A leading apostrophe keeps it text. Quotes also guard semicolons and tabs, at which some
/// spreadsheets split.
std::string csv_text(const std::string& text) {
  std::string cell = would_be_evaluated(text) ? "'" + text : text;
  if (cell.find_first_of(",;\"\t\r\n") == cell.npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

/// Control characters would break the row, or command the terminal.
std::string table_text(std::string text, std::size_t width) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return text.append(width - width_of(text), ' ');
}

void print_json(const std::string& file, std::size_t frame, const std::vector<std::string>& names,
                std::span<const double> values) {
  Json::Members members{{"file", Json::string(file)},
                        {"frame", Json::number(static_cast<double>(frame))}};
  for (std::size_t i = 0; i < names.size(); ++i) {
    members.emplace_back(names[i], Json::number(values[i]));
  }
  std::cout << Json::object(members).text() << '\n';
}

}  // namespace

MeasurementPrinter::MeasurementPrinter(const RunRequest& request)
    : style_(request.json  ? Style::json
             : request.csv ? Style::csv
                           : Style::table),
      file_width_(kFileHeading.size()) {
  for (const std::string& file : request.inputs)
    file_width_ = std::max(file_width_, width_of(file));
}

void MeasurementPrinter::print(const std::string& file, const Measurements& measurements) {
  const std::vector<std::string>& names = measurements.names;
  if (style_ != Style::json && !has_header_) {
    std::vector<std::string> headings{"frame"};
    headings.insert(headings.end(), names.begin(), names.end());
    print_row(std::string(kFileHeading), headings);
    has_header_ = true;
  }
  for (std::size_t frame = 0; frame * names.size() < measurements.values.size(); ++frame) {
    const auto values = std::span(measurements.values).subspan(frame * names.size(), names.size());
    if (style_ == Style::json) {
      print_json(file, frame, names, values);
      continue;
    }
    std::vector<std::string> cells{std::to_string(frame)};
    for (const double value : values) {
      cells.push_back(std::isfinite(value) ? Json::number(value).text() : std::to_string(value));
    }
    print_row(file, cells);
  }
  std::cout.flush();
}

void MeasurementPrinter::print_row(const std::string& file,
                                   const std::vector<std::string>& cells) const {
  if (style_ == Style::csv) {
    std::cout << csv_text(file);
    for (const std::string& cell : cells) std::cout << ',' << cell;
  } else {
    std::cout << table_text(file, file_width_);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      std::cout << "  " << std::setw(i == 0 ? kFrameWidth : kValueWidth) << cells[i];
    }
  }
  std::cout << '\n';
}

}  // namespace pixfuse::cli
