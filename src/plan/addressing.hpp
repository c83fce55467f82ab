// Geometry, folded into where a pass reads.
#pragma once

#include <cstdint>
#include <vector>

#include "pixfuse/format.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::plan {

/// An ordered list of index maps, each with its own bounds and fill.
///
/// `column` and `row` take an index through all the maps, to an index of the stored image or to a
/// negative code that stands for a fill. Later maps have lower codes, and hide the earlier ones. So
/// with `code = min(column(x), row(y))`, the pixel at (x, y) is `fill(code)` if `code < 0`, and
/// otherwise the stored pixel at `(column(x), row(y))` after the pass's leading points.
class Addressing {
 public:
  /// Reads an image as it is stored.
  explicit Addressing(const Format& stored);

  /// Moves the result so far.
  void fold(const Remap& remap);
  /// Takes the fills through a `Mix`, `Compare` or `Scale` of `u8` that follows the maps so far. It
  /// and the maps then commute.
  void carry_fills(const Primitive& point);
  /// Gives every index outside the result a meaning too.
  [[nodiscard]] Addressing padded(const Border& border) const;

  [[nodiscard]] std::int64_t width() const { return width_; }
  [[nodiscard]] std::int64_t height() const { return height_; }

  [[nodiscard]] std::int32_t column(std::int64_t x) const;
  [[nodiscard]] std::int32_t row(std::int64_t y) const;

  /// Codes run from -1 down to `-map_count()`.
  [[nodiscard]] int map_count() const { return static_cast<int>(maps_.size()); }
  [[nodiscard]] const Remap& map(int index) const { return maps_[index].remap; }
  [[nodiscard]] const Pixel& fill(std::int32_t code) const { return map(-1 - code).border.fill; }

 private:
  struct Map {
    Remap remap;
    std::int64_t source_width;
    std::int64_t source_height;
  };

  [[nodiscard]] std::int32_t trace(std::int64_t index, AxisMap Remap::*axis,
                                   std::int64_t Map::*source_size) const;

  std::vector<Map> maps_;
  std::int64_t width_;
  std::int64_t height_;
};

}  // namespace pixfuse::plan
