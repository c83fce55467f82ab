// Which part of its input a stage needs for a part of its result.
#pragma once

#include <cstdint>
#include <optional>

#include "plan/plan.hpp"

namespace pixfuse::cpu {

/// The indices from `begin` up to, but not including, `end`.
struct Span {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
  [[nodiscard]] bool contains(std::int64_t index) const { return index >= begin && index < end; }
  bool operator==(const Span&) const = default;
};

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

  /// Every position that the window covers, inside the image or not.
  [[nodiscard]] Span covered(Span result) const {
    return {result.begin - before, result.end + after};
  }

  /// What the stage before must supply: the covered pixels, and those that the border repeats. It
  /// leaves the image only for `wrap`, where the pass's source supplies the far side in place.
  [[nodiscard]] Span needed(Span result) const;

  /// The index in `needed` that stands for a covered position, or nothing for the fill.
  [[nodiscard]] std::optional<std::int64_t> find(std::int64_t position, Span needed) const {
    return needed.contains(position) ? position : resolve(rule, position, image_size);
  }
};

/// The reach and border of an operation. A point is a window of one pixel.
struct Footprint {
  explicit Footprint(const plan::Operation& operation);

  [[nodiscard]] Region needed(const Region& result) const {
    return {x.needed(result.columns), y.needed(result.rows)};
  }

  WindowAxis x;
  WindowAxis y;
  Pixel fill = {};
};

}  // namespace pixfuse::cpu
