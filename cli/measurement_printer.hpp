#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pixfuse/pipeline.hpp"
#include "place_columns.hpp"
#include "shared_flags.hpp"
#include "value_table.hpp"

namespace pixfuse::cli {

/// Refuses a measurement whose output has the name of a column that says where a value is from.
void check_printable(const Pipeline& pipeline);

/// Prints the values of each frame to standard output, as soon as its file is measured.
class MeasurementPrinter {
 public:
  /// A table has room for names of so many characters. If any input is video, it is `timed`.
  MeasurementPrinter(PrintStyle style, std::size_t file_width, bool timed,
                     PlaceColumns places = {});

  /// A frame that has no column for its place, as one from a pipe may not, starts a new table.
  void print(const JobFrame& frame, std::span<const Measurements> measurements);

 private:
  enum class Style { table, json, csv };

  // For a table or CSV.
  void print_table(const JobFrame& frame, std::optional<double> time, const ValueTable& table);
  void print_header(const ValueTable& table);
  void print_row(const std::string& file, const std::vector<std::string>& cells) const;

  Style style_;
  bool timed_;
  PlaceColumns places_;
  std::size_t file_width_;                ///< Of the table's first column.
  std::vector<std::size_t> widths_ = {};  ///< Of the others; empty until the header is printed.
};

}  // namespace pixfuse::cli
