#include "steps/windows/box.hpp"

#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower_box(const Step& step, Graph& graph) {
  const Format format = graph.output();
  graph.append(
      box_filter(step.get<Size>("size"), border_of(step, format), format.type, format.alpha));
}

}  // namespace

Primitive box_filter(const Size& size, const Border& border, Type type, bool weigh_alpha) {
  const std::int64_t count = size.width * size.height;
  if (type == Type::f32) {
    return RealLinear{.reach = centred_window(size),
                      .border = border,
                      .row = std::vector<float>(size.width, 1),
                      .column = std::vector<float>(size.height, 1),
                      .divisor = static_cast<float>(count),
                      .weigh_alpha = weigh_alpha};
  }
  return Linear{.reach = centred_window(size),
                .border = border,
                .weights = Separable{Taps(size.width, 1), Taps(size.height, 1)},
                .bias = count / 2,
                .divisor = count,
                .weigh_alpha = weigh_alpha};
}

Descriptor box_step() {
  return {
      .name = "box",
      .summary = "The mean of a window",
      .formula =
          "(sum + n / 2) / n, rounded down, over the n pixels of the window. "
          "With border=shrink, only the pixels inside the image count. f32 sums each row from the "
          "left, then those sums from the top, and divides by n. Alpha weighs the colours.",
      .example = "gray | box 11 border=shrink",
      .parameters = with_border({window_parameter()}, BorderRule::mirror, Shrink::allowed),
      .check = check_border,
      .lower = lower_box,
  };
}

}  // namespace pixfuse::steps
