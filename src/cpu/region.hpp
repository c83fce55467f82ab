// Which part of its input a stage needs for a part of its result.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "cpu/kernels/numbers.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::cpu {

/// Whether a pass works on its images as they lie, or on their transposes. See sideways.hpp.
enum class Orientation { upright, sideways };

struct Region {
  Span columns;
  Span rows;
};

/// A window, along one axis of an image.
struct WindowAxis {
  int before = 0;
  int after = 0;
  BorderRule rule = BorderRule::constant;
  std::int64_t image_size = 0;

  [[nodiscard]] int side() const { return before + 1 + after; }

  /// The rows to keep while the window moves down: its own and the one above. A reflected border
  /// can put its longer arm on either side of its anchor.
  [[nodiscard]] int depth() const { return 2 * std::max(before, after) + 2; }

  /// How many of the pixels around `index` lie inside the image.
  [[nodiscard]] std::int64_t count_inside(std::int64_t index) const {
    return std::min(index + after + 1, image_size) - std::max<std::int64_t>(index - before, 0);
  }

  /// Every position that the window covers, inside the image or not.
  [[nodiscard]] Span covered(Span result) const {
    return {result.begin - before, result.end + after};
  }

  /// What the stage before must supply: the covered pixels, and those that the border repeats. It
  /// leaves the image only for `wrap`, where a `wrap_stage` supplies the far side in place.
  [[nodiscard]] Span needed(Span result) const;

  /// The index in `needed` that stands for a covered position, or nothing for the fill.
  [[nodiscard]] std::optional<std::int64_t> find(std::int64_t position, Span needed) const {
    return needed.contains(position) ? position : resolve(rule, position, image_size);
  }
};

/// The reach and border of a primitive, and what its input rows hold. A point is a window of one
/// pixel.
struct Window {
  Window(const Node& node, const Format& input);

  [[nodiscard]] Region needed(const Region& result) const {
    return {x.needed(result.columns), y.needed(result.rows)};
  }

  WindowAxis x;
  WindowAxis y;
  Pixel fill = {};
  int channels;
  Number number;
};

}  // namespace pixfuse::cpu
