#include "cpu/region.hpp"

#include <algorithm>

namespace pixfuse::cpu {

Span WindowAxis::needed(Span result) const {
  // A point passes on whatever is asked of it, even what a wrapping window wants from outside.
  if (side() == 1) return result;
  const Span all = covered(result);
  if (rule == BorderRule::wrap) return side() < image_size ? all : Span{0, image_size};
  return source_span(all, rule, image_size);
}

Window::Window(const Node& node, const Format& input)
    : channels(input.channels), number(number_of(input.type)) {
  const Reach& sides = node.traits.reach;
  const Border border = node.traits.padding.value_or(Border{BorderRule::constant});
  x = {sides.left, sides.right, border.rule, input.width};
  y = {sides.top, sides.bottom, border.rule, input.height};
  fill = border.fill;

  // Every border repeats within twice the image, and an extreme learns nothing from a repeat.
  const auto* rank = node.as<Rank>();
  if (rank != nullptr && rank->keep != Rank::Keep::median) {
    for (WindowAxis* axis : {&x, &y}) {
      axis->before = static_cast<int>(std::min<std::int64_t>(axis->before, 2 * axis->image_size));
      axis->after = static_cast<int>(std::min<std::int64_t>(axis->after, 2 * axis->image_size));
    }
  }
}

}  // namespace pixfuse::cpu
