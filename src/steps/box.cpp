#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower(const Step& step, Graph& graph) {
  const auto& size = step.get<Size>("size");
  const std::int64_t count = size.width * size.height;
  graph.append(Linear{.reach = centred_window(size),
                      .border = border_of(step, graph.output()),
                      .weights = Separable{Taps(size.width, 1), Taps(size.height, 1)},
                      .bias = count / 2,
                      .divisor = count});
}

}  // namespace

Descriptor box_step() {
  return {
      .name = "box",
      .summary = "The mean of a window",
      .formula =
          "(sum + n / 2) / n, rounded down, over the n pixels of the window. "
          "With border=shrink, only the pixels inside the image count.",
      .example = "gray | box 11 border=shrink",
      .parameters = with_border({window_parameter()}, BorderRule::mirror, Shrink::allowed),
      .check = check_border,
      .lower = lower,
  };
}

}  // namespace pixfuse::steps
