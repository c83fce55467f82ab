// Which part of its input a window needs, for a part of its result.
#pragma once

#include <algorithm>
#include <cstdint>

#include "primitives/border.hpp"

namespace pixfuse {

/// The region rule: the result at (x, y) reads columns `x - left` to `x + right` and rows
/// `y - top` to `y + bottom`, ends included.
struct Reach {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  /// A window anchored at `size / 2`.
  static constexpr Reach centred(int width, int height) {
    return {width / 2, height / 2, (width - 1) / 2, (height - 1) / 2};
  }

  /// The window turned by half a circle about its anchor. Only even sizes change.
  [[nodiscard]] constexpr Reach reflected() const { return {right, bottom, left, top}; }

  /// With what a mirror repeats past the far edges, where the image's size is not known: pixels
  /// from as far back as the window reaches forward.
  [[nodiscard]] constexpr Reach with_mirrored() const {
    return {std::max(left, right), std::max(top, bottom), right, bottom};
  }

  [[nodiscard]] constexpr int width() const { return left + 1 + right; }
  [[nodiscard]] constexpr int height() const { return top + 1 + bottom; }
};

/// The indices from `begin` up to, but not including, `end`.
struct Span {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
  [[nodiscard]] bool contains(std::int64_t index) const { return index >= begin && index < end; }
  auto operator<=>(const Span&) const = default;
};

/// The shortest span that holds both. An empty one adds nothing.
inline Span hull(Span a, Span b) {
  if (a.size() == 0 || b.size() == 0) return a.size() == 0 ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// The pixels of an axis of that size which stand for the positions in `covered`: those inside it,
/// and those that the border repeats. It is never empty, and is not for `wrap`.
inline Span source_span(Span covered, BorderRule rule, std::int64_t size) {
  Span all = covered;
  if (rule == BorderRule::mirror || rule == BorderRule::symmetric) {
    // What hangs over one edge is reflected, and can land beyond the span's other end.
    const int repeated = rule == BorderRule::symmetric ? 1 : 0;
    all = {std::min(covered.begin, 2 * size - 1 + repeated - covered.end),
           std::max(covered.end, 1 - repeated - covered.begin)};
  }
  return {std::clamp<std::int64_t>(all.begin, 0, size - 1),
          std::clamp<std::int64_t>(all.end, 1, size)};
}

}  // namespace pixfuse
