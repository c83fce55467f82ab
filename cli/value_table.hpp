#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace pixfuse::cli {

/// The shape of one frame's values, from names such as `score`, `mean[0]` or `histogram[2][255]`.
/// The values fill it row by row. Its headings are the same for any image.
struct ValueTable {
  struct Axis {
    std::string name;
    std::size_t length;
  };

  explicit ValueTable(const std::vector<std::string>& names);

  /// A row's place along each axis.
  [[nodiscard]] std::vector<std::size_t> indices_of(std::size_t row) const;

  std::vector<Axis> axes;
  std::vector<std::string> columns;
};

}  // namespace pixfuse::cli
