#include "cpu/region.hpp"

#include <algorithm>

namespace pixfuse::cpu {

Span WindowAxis::needed(Span result) const {
  // A point passes on whatever is asked of it, even what a wrapping window wants from outside.
  if (side() == 1) return result;
  const Span all = covered(result);
  if (rule == BorderRule::wrap) return side() < image_size ? all : Span{0, image_size};

  Span both = all;
  if (rule == BorderRule::mirror || rule == BorderRule::symmetric) {
    // What hangs over one edge is reflected, and can land beyond the window's other end.
    both.begin = std::min(all.begin, 2 * image_size - 1 - all.end);
    both.end = std::max(all.end, 1 - all.begin);
  }
  return {std::max<std::int64_t>(both.begin, 0), std::min(both.end, image_size)};
}

Window::Window(const Primitive& primitive, const Format& input)
    : channels(input.channels), number(number_of(input.type)) {
  const Reach sides = reach(primitive);
  const Border border = padding(primitive, input.type).value_or(Border{BorderRule::constant});
  x = {sides.left, sides.right, border.rule, input.width};
  y = {sides.top, sides.bottom, border.rule, input.height};
  fill = border.fill;

  // Every border repeats within twice the image, and an extreme learns nothing from a repeat.
  const auto* rank = std::get_if<Rank>(&primitive);
  if (rank != nullptr && rank->keep != Rank::Keep::median) {
    for (WindowAxis* axis : {&x, &y}) {
      axis->before = static_cast<int>(std::min<std::int64_t>(axis->before, 2 * axis->image_size));
      axis->after = static_cast<int>(std::min<std::int64_t>(axis->after, 2 * axis->image_size));
    }
  }
}

}  // namespace pixfuse::cpu
