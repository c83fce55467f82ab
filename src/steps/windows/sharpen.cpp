#include "steps/points/operands.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"
#include "steps/windows/gaussian.hpp"

namespace pixfuse::steps {
namespace {

void lower_sharpen(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  const Format format = graph.output();
  const Gaussian gaussian{.sigma = step.get<double>("sigma"),
                          .border = border_of(step, format),
                          .like_opencv = step.has("like")};
  const NodeId blurred = add_gaussian(step, gaussian, graph, source);
  const Combination away{Combination::Operation::extrapolate,
                         static_cast<float>(step.get<double>("amount"))};
  graph.set_result(add_combination(graph, away, source, blurred));
  restore_alpha(graph, source);
}

}  // namespace

Descriptor sharpen_step() {
  return {
      .name = "sharpen",
      .summary = "Unsharp masking",
      .formula =
          "v + amount * (v - g), in single precision, where g is the result of gaussian SIGMA.",
      .example = "sharpen 1.5 amount=0.7",
      .parameters = with_border(
          {
              {"sigma", sigma_type(), "in pixels", Given::bare, "1"},
              {"amount", any_number(), "how much of the detail is added", Given::by_name, "1"},
              like_parameter(),
          },
          BorderRule::mirror),
      .check = check_border,
      .lower = lower_sharpen,
  };
}

}  // namespace pixfuse::steps
