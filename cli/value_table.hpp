// Lays the measurements of one frame out side by side, as rows of a table.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pixfuse/results.hpp"

namespace pixfuse::cli {

/// A column for each axis that any measurement has, and then one for each field. A measurement that
/// lacks an axis stands where that axis is 0, so no value is printed twice. The headings are the
/// same for any image.
class ValueTable {
 public:
  struct Row {
    std::vector<std::optional<std::int64_t>> indices;  ///< Empty where no value has that axis.
    std::vector<std::optional<double>> values;
  };

  /// They are of one frame, and must outlive the table.
  explicit ValueTable(std::span<const Measurements> measurements);

  [[nodiscard]] const std::vector<std::string>& axes() const { return axes_; }
  /// A field's own name, or with outputs `OUTPUT`, or `OUTPUT.FIELD` if that has several.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }

  void for_each_row(const std::function<void(const Row&)>& visit) const;

 private:
  /// Goes through the cells of one measurement.
  struct Cursor {
    const Measurements* measurements;
    std::size_t first_column;
    std::vector<std::size_t> axes;    ///< Its own, as indices into the table's.
    std::vector<std::int64_t> place;  ///< Along all the table's axes.
    std::size_t next_value = 0;

    [[nodiscard]] bool is_done() const { return next_value == measurements->values.size(); }
    void take_cell(Row& row);
  };

  std::vector<std::string> axes_;
  std::vector<std::string> columns_;
  std::vector<Cursor> starts_;
};

}  // namespace pixfuse::cli
