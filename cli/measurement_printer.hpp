#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "commands.hpp"

namespace pixfuse::cli {

/// Prints a row for each frame to standard output, as soon as its file is measured.
class MeasurementPrinter {
 public:
  explicit MeasurementPrinter(const RunRequest& request);

  void print(const std::string& file, const Measurements& measurements);

 private:
  enum class Style { table, json, csv };

  /// For a table or CSV.
  void print_row(const std::string& file, const std::vector<std::string>& cells) const;

  Style style_;
  std::size_t file_width_;  ///< Of the table's first column.
  bool has_header_ = false;
};

}  // namespace pixfuse::cli
