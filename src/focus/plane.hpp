// One channel of floats in host memory, for the little work on pixels that no step does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "pixfuse/image.hpp"

namespace pixfuse::focus {

class Plane {
 public:
  /// From one gray `f32` frame, on any device.
  explicit Plane(Image image)
      : image_(image.view().device() == Device::cpu() ? std::move(image) : image.to(Device::cpu())),
        view_(image_.view()) {}

  [[nodiscard]] std::int64_t width() const { return view_.format().width; }
  [[nodiscard]] std::int64_t height() const { return view_.format().height; }
  [[nodiscard]] const ConstView& view() const { return view_; }

  [[nodiscard]] float& at(std::int64_t x, std::int64_t y) {
    return reinterpret_cast<float*>(view_.row(y))[x];
  }
  [[nodiscard]] float at(std::int64_t x, std::int64_t y) const {
    return reinterpret_cast<const float*>(view_.row(y))[x];
  }

  /// Calls `visit(cell, sample)` for each pixel. The cells are those of the step `focus`.
  template <class Visit>
  void visit_cells(std::int64_t columns, std::int64_t rows, Visit visit) const {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t y = row * height() / rows; y < (row + 1) * height() / rows; ++y) {
        for (std::int64_t column = 0, x = 0; column < columns; ++column) {
          for (const std::int64_t end = (column + 1) * width() / columns; x < end; ++x)
            visit(static_cast<std::size_t>(row * columns + column), at(x, y));
        }
      }
    }
  }

  /// The mean of `term(sample)` in each cell, row by row.
  template <class Term = std::identity>
  [[nodiscard]] std::vector<double> cell_means(std::int64_t columns, std::int64_t rows,
                                               Term term = {}) const {
    std::vector<double> sums(columns * rows);
    std::vector<double> counts(sums.size());
    visit_cells(columns, rows, [&](std::size_t cell, float sample) {
      sums[cell] += term(sample);
      ++counts[cell];
    });
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] /= counts[i];
    return sums;
  }

 private:
  Image image_;
  View view_;
};

/// Inpaints the pixels that are NaN or infinite, from the rim of each hole inward, so that a hole
/// adds no edge. Gives their number. A plane that is all hole stays as it is.
std::int64_t fill_holes(Plane& plane);

/// The part inside a plain frame or letterbox, whose inner edge is sharp whatever the picture is.
Region inside_border(const Plane& plane);

}  // namespace pixfuse::focus
