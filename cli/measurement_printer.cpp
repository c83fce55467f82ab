#include "measurement_printer.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <span>
#include <sstream>
#include <string_view>

#include "json.hpp"
#include "safe_text.hpp"
#include "status.hpp"

namespace pixfuse::cli {
namespace {

constexpr std::string_view kFileHeading = "file";
constexpr std::size_t kValueWidth = 14;
constexpr std::size_t kTimeWidth = 9;
constexpr std::size_t kIndexWidth = 3;

std::string table_text(const std::string& text, std::size_t width) {
  return printable(text).append(width - std::min(width, width_of(text)), ' ');
}

/// One field, from `cell` on, as nested arrays over the axes from `axis` on.
Json nested(const Measurements& measurements, std::size_t field, std::size_t axis,
            std::size_t& cell) {
  const ValueShape& shape = measurements.shape;
  if (axis == shape.axes.size())
    return Json::number(measurements.values[cell++ * shape.fields.size() + field]);
  std::vector<Json> elements;
  elements.reserve(shape.axes[axis].length);
  for (std::int64_t i = 0; i < shape.axes[axis].length; ++i)
    elements.push_back(nested(measurements, field, axis + 1, cell));
  return Json::array(elements);
}

/// Its fields, or else one member with the name of its output.
void add_members(const Measurements& measurements, Json::Members& members) {
  Json::Members fields;
  for (const std::string& name : measurements.shape.fields) {
    std::size_t cell = 0;
    fields.emplace_back(name, nested(measurements, fields.size(), 0, cell));
  }
  if (measurements.output.empty()) {
    std::ranges::move(fields, std::back_inserter(members));
  } else {
    members.emplace_back(measurements.output,
                         fields.size() == 1 ? fields.front().second : Json::object(fields));
  }
}

void print_json(const JobFrame& frame, std::optional<double> time,
                std::span<const Measurements> measurements) {
  Json::Members members{{"file", Json::string(frame.input)},
                        {"frame", Json::number(static_cast<double>(frame.index))}};
  if (time) members.emplace_back("time", Json::number(*time));
  add_place(frame.place, members);
  for (const Measurements& each : measurements) add_members(each, members);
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

void check_printable(const Pipeline& pipeline) {
  constexpr std::string_view kTaken[] = {"file", "frame",   "time",  "series", "c",     "z",
                                         "t",    "channel", "level", "row",    "column"};
  for (const std::string& name : pipeline.output_names()) {
    if (std::ranges::count(kTaken, name) > 0 && pipeline.only({name}).measures()) {
      refuse("a measurement cannot be printed as " + name +
             ", which says where a value is from; give that output another name");
    }
  }
}

MeasurementPrinter::MeasurementPrinter(PrintStyle style, std::size_t file_width, bool timed,
                                       PlaceColumns places)
    : style_(style.json  ? Style::json
             : style.csv ? Style::csv
                         : Style::table),
      timed_(timed),
      places_(places),
      file_width_(std::max(file_width, kFileHeading.size())) {}

void MeasurementPrinter::print(const JobFrame& frame, std::span<const Measurements> measurements) {
  std::optional<double> time = frame.time;
  if (time) time = std::round(*time * 1e6) / 1e6;
  if (style_ == Style::json) {
    print_json(frame, time, measurements);
  } else {
    print_table(frame, time, ValueTable(measurements));
  }
  std::cout.flush();
}

void MeasurementPrinter::print_table(const JobFrame& frame, std::optional<double> time,
                                     const ValueTable& table) {
  if (places_.make_room_for(frame.place) || widths_.empty()) print_header(table);
  const auto text_of = [&](std::optional<double> value) {
    return value ? number_text(*value, style_ == Style::csv) : "";
  };
  std::vector<std::string> cells{std::to_string(frame.index)};
  if (timed_) cells.push_back(text_of(time));
  for (std::string& cell : places_.cells(frame.place)) cells.push_back(std::move(cell));
  table.for_each_row([&, shared = cells.size()](const ValueTable::Row& row) {
    cells.resize(shared);
    for (const auto& index : row.indices) cells.push_back(index ? std::to_string(*index) : "");
    for (const auto& value : row.values) cells.push_back(text_of(value));
    print_row(frame.input, cells);
  });
}

void MeasurementPrinter::print_header(const ValueTable& table) {
  std::vector<std::string> headings{"frame"};
  if (timed_) headings.emplace_back("time");
  for (std::string& name : places_.headings()) headings.push_back(std::move(name));
  headings.insert(headings.end(), table.axes().begin(), table.axes().end());
  widths_.clear();
  for (const std::string& heading : headings)
    widths_.push_back(std::max(heading.size(), kIndexWidth));
  if (timed_) widths_[1] = kTimeWidth;
  for (const std::string& column : table.columns()) {
    headings.push_back(column);
    widths_.push_back(std::max(column.size(), kValueWidth));
  }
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
