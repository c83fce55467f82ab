#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "commands.hpp"
#include "value_table.hpp"

namespace pixfuse::cli {

/// Prints the values of each frame to standard output, as soon as its file is measured.
class MeasurementPrinter {
 public:
  explicit MeasurementPrinter(const RunRequest& request);

  void print(const std::string& file, const Measurements& measurements);

 private:
  enum class Style { table, json, csv };

  // For a table or CSV.
  void print_header(const ValueTable& table);
  void print_row(const std::string& file, const std::vector<std::string>& cells) const;

  Style style_;
  std::size_t file_width_;                ///< Of the table's first column.
  std::vector<std::size_t> widths_ = {};  ///< Of the others; empty until the header is printed.
};

}  // namespace pixfuse::cli
