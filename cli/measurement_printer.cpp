#include "measurement_printer.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <span>
#include <sstream>
#include <string_view>

#include "json.hpp"
#include "safe_text.hpp"

namespace pixfuse::cli {
namespace {

constexpr std::string_view kFileHeading = "file";
constexpr std::size_t kValueWidth = 14;
constexpr std::size_t kTimeWidth = 9;

std::string table_text(const std::string& text, std::size_t width) {
  return printable(text).append(width - std::min(width, width_of(text)), ' ');
}

/// One column, from `row` on, as nested arrays over the axes from `axis` on.
Json nested(const ValueTable& table, std::span<const double> values, std::size_t column,
            std::size_t axis, std::size_t& row) {
  if (axis == table.axes.size()) return Json::number(values[row++ * table.columns.size() + column]);
  std::vector<Json> elements;
  for (std::size_t i = 0; i < table.axes[axis].length; ++i)
    elements.push_back(nested(table, values, column, axis + 1, row));
  return Json::array(elements);
}

void print_json(const std::string& file, std::size_t frame, std::optional<double> time,
                const ValueTable& table, std::span<const double> values) {
  Json::Members members{{"file", Json::string(file)},
                        {"frame", Json::number(static_cast<double>(frame))}};
  if (time) members.emplace_back("time", Json::number(*time));
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::size_t row = 0;
    members.emplace_back(table.columns[column], nested(table, values, column, 0, row));
  }
  std::cout << Json::object(members).text() << '\n';
}

/// A table keeps its columns straight by rounding fractions. CSV keeps every digit.
std::string number_text(double value, bool in_full) {
  if (std::isnan(value)) return "nan";
  if (std::isfinite(value) && (in_full || value == std::trunc(value)))
    return Json::number(value).text();
  std::ostringstream text;
  text << std::setprecision(8) << value;
  return text.str();
}

}  // namespace

MeasurementPrinter::MeasurementPrinter(PrintStyle style, std::size_t file_width, bool timed)
    : style_(style.json  ? Style::json
             : style.csv ? Style::csv
                         : Style::table),
      timed_(timed),
      file_width_(std::max(file_width, kFileHeading.size())) {}

void MeasurementPrinter::print(const std::string& file, const Measurements& measurements,
                               std::int64_t first_frame, std::optional<double> time) {
  if (time) time = std::round(*time * 1e6) / 1e6;
  const std::vector<std::string>& names = measurements.names;
  const ValueTable table(names);
  if (style_ != Style::json && widths_.empty()) print_header(table);
  for (std::size_t frame = 0; frame * names.size() < measurements.values.size(); ++frame) {
    const auto values = std::span(measurements.values).subspan(frame * names.size(), names.size());
    if (style_ == Style::json) {
      print_json(file, first_frame + frame, time, table, values);
      continue;
    }
    const std::size_t columns = table.columns.size();
    for (std::size_t row = 0; row * columns < values.size(); ++row) {
      std::vector<std::string> cells{std::to_string(first_frame + frame)};
      if (timed_) cells.push_back(time ? number_text(*time, style_ == Style::csv) : "");
      for (const std::size_t index : table.indices_of(row)) cells.push_back(std::to_string(index));
      for (const double value : values.subspan(row * columns, columns))
        cells.push_back(number_text(value, style_ == Style::csv));
      print_row(file, cells);
    }
  }
  std::cout.flush();
}

void MeasurementPrinter::print_header(const ValueTable& table) {
  std::vector<std::string> headings{"frame"};
  if (timed_) headings.emplace_back("time");
  for (const ValueTable::Axis& axis : table.axes) headings.push_back(axis.name);
  for (const std::string& heading : headings) widths_.push_back(heading.size());
  if (timed_) widths_[1] = kTimeWidth;
  headings.insert(headings.end(), table.columns.begin(), table.columns.end());
  widths_.resize(headings.size(), kValueWidth);
  print_row(std::string(kFileHeading), headings);
}

void MeasurementPrinter::print_row(const std::string& file,
                                   const std::vector<std::string>& cells) const {
  if (style_ == Style::csv) {
    std::cout << csv_text(file);
    for (const std::string& cell : cells) std::cout << ',' << cell;
  } else {
    std::cout << table_text(file, file_width_);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      std::cout << "  " << std::setw(static_cast<int>(widths_[i])) << cells[i];
    }
  }
  std::cout << '\n';
}

}  // namespace pixfuse::cli
