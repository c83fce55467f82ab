#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "pixfuse/pipeline.hpp"
#include "shared_flags.hpp"
#include "value_table.hpp"

namespace pixfuse::cli {

/// Prints the values of each frame to standard output, as soon as its file is measured.
class MeasurementPrinter {
 public:
  /// A table has room for names of so many characters. If any input is video, it is `timed`.
  MeasurementPrinter(PrintStyle style, std::size_t file_width, bool timed);

  void print(const std::string& file, const Measurements& measurements,
             std::int64_t first_frame = 0, std::optional<double> time = {});

 private:
  enum class Style { table, json, csv };

  // For a table or CSV.
  void print_header(const ValueTable& table);
  void print_row(const std::string& file, const std::vector<std::string>& cells) const;

  Style style_;
  bool timed_;
  std::size_t file_width_;                ///< Of the table's first column.
  std::vector<std::size_t> widths_ = {};  ///< Of the others; empty until the header is printed.
};

}  // namespace pixfuse::cli
