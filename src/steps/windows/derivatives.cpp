#include "steps/hidden_colours.hpp"
#include "steps/points/operands.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

NodeId add_derivative(const Step& step, Graph& graph, const Taps& taps) {
  const Reach reach = Reach::centred(3, 3);
  const Border border = with_filled_hidden(border_of(step, graph.output()), graph.output());
  if (graph.output().type == Type::f32) {
    return graph.add(RealLinear{reach, border, {taps.begin(), taps.end()}, {}}, {graph.result()});
  }
  return graph.add(
      Linear{.reach = reach, .border = border, .weights = Dense{taps}, .absolute = true},
      {graph.result()});
}

void lower_sobel(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  graph.set_result(add_filled_hidden(graph, source));
  const auto across = [&] { return add_derivative(step, graph, {-1, 0, 1, -2, 0, 2, -1, 0, 1}); };
  const auto down = [&] { return add_derivative(step, graph, {-1, -2, -1, 0, 0, 0, 1, 2, 1}); };
  if (step.has("axis")) {
    graph.set_result(step.get<std::string>("axis") == "x" ? across() : down());
  } else {
    // A slope that saturates does no harm: the magnitude is then saturated too.
    const NodeId first = across();
    graph.set_result(add_combination(graph, {Combination::Operation::magnitude}, first, down()));
  }
  restore_alpha(graph, source);
}

void lower_laplacian(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  graph.set_result(add_filled_hidden(graph, source));
  graph.set_result(add_derivative(step, graph, {0, 1, 0, 1, -4, 1, 0, 1, 0}));
  restore_alpha(graph, source);
}

}  // namespace

Descriptor sobel_step() {
  return {
      .name = "sobel",
      .summary = "The slope along an axis, or its magnitude",
      .formula =
          "Sx is the correlation with -1,0,1/-2,0,2/-1,0,1, and Sy that with its transpose. "
          "Integer images get the absolute value, saturated, and f32 the signed one. With no axis, "
          "the result is sqrt(Sx² + Sy²), in single precision.",
      .example = "gray | sobel",
      .parameters =
          with_border({{"axis", word({"x", "y"}), "left out for the magnitude", Given::bare}},
                      BorderRule::mirror),
      .check = check_border,
      .lower = lower_sobel,
  };
}

Descriptor laplacian_step() {
  return {
      .name = "laplacian",
      .summary = "The second derivative, from four neighbours",
      .formula =
          "The correlation with 0,1,0/1,-4,1/0,1,0. Integer images get the absolute value, "
          "saturated, and f32 the signed one.",
      .example = "gaussian 1 | laplacian",
      .parameters = with_border({}, BorderRule::mirror),
      .check = check_border,
      .lower = lower_laplacian,
  };
}

}  // namespace pixfuse::steps
