#include "cpu/region.hpp"

#include <algorithm>

namespace pixfuse::cpu {

Span WindowAxis::needed(Span result) const {
  // A point passes on whatever is asked of it, even what a wrapping window wants from outside.
  if (side() == 1) return result;
  const Span all = covered(result);
  if (rule == BorderRule::wrap) return side() < image_size ? all : Span{0, image_size};

  Span hull = all;
  if (rule == BorderRule::mirror || rule == BorderRule::symmetric) {
    // What hangs over one edge is reflected, and can land beyond the window's other end.
    hull.begin = std::min(all.begin, 2 * image_size - 1 - all.end);
    hull.end = std::max(all.end, 1 - all.begin);
  }
  return {std::max<std::int64_t>(hull.begin, 0), std::min(hull.end, image_size)};
}

Footprint::Footprint(const plan::Operation& operation) {
  const Reach sides = reach(operation.primitive);
  const Border border = padding(operation.primitive).value_or(Border{BorderRule::constant});
  x = {sides.left, sides.right, border.rule, operation.input.width};
  y = {sides.top, sides.bottom, border.rule, operation.input.height};
  fill = border.fill;

  // Every border repeats within twice the image, and a rank learns nothing from a repeat.
  if (std::holds_alternative<Rank>(operation.primitive)) {
    for (WindowAxis* axis : {&x, &y}) {
      axis->before = static_cast<int>(std::min<std::int64_t>(axis->before, 2 * axis->image_size));
      axis->after = static_cast<int>(std::min<std::int64_t>(axis->after, 2 * axis->image_size));
    }
  }
}

}  // namespace pixfuse::cpu
