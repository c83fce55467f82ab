#include "steps/points/operands.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

using Operation = Combination::Operation;

void check_flatfield(const Step& step) {
  if (step.get_if<Colour>("flat") != nullptr) {
    step.refuse_value("flat",
                      "the flat must be an image: write $flat, and give it with --set flat=@FILE");
  }
}

void lower_flatfield(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  const Format format = graph.output();
  const auto less_dark = [&](NodeId image) {
    return add_combination(step, "dark", graph, image, Operation::subtract, Number{1}, Type::f32);
  };
  const NodeId gain = less_dark(add_operand(step, "flat", graph, LoneChannel::repeated));
  const NodeId sums = graph.add(Reduce{Reduce::Term::exact_sum}, {gain});
  const NodeId means = graph.add(Summary{Summary::Kind::exact_mean}, {sums});
  const NodeId signal = step.changes("dark") ? less_dark(source) : source;
  const Expr flat = Expr::sample(1);
  const Expr evened = Expr::sample(0) * Expr::given() / flat;
  const Expr result = format.type == Type::f32 ? evened : select(flat, evened, 0);
  graph.set_result(graph.add(for_each_channel(result, format.channels, Effect::computed),
                             {signal, gain, means}, format));
  restore_alpha(graph, source);
}

}  // namespace

Descriptor flatfield_step() {
  return {
      .name = "flatfield",
      .summary = "Evens out lighting, by an image of an empty field",
      .formula =
          "(v - dark) * mean(flat - dark) / (flat - dark), in single precision. The mean is per "
          "frame and channel, and its sum is exact; in it, NaN and infinities count as 0. An "
          "integer divided by 0 is 0.",
      .example = "flatfield $flat dark=$dark",
      .parameters =
          {
              {"flat", image_operand(), "what the sensor gives for an empty field",
               Given::bare_always},
              {"dark", operand(), "what it gives with no light", Given::by_name, "0"},
          },
      .check = check_flatfield,
      .lower = lower_flatfield,
  };
}

}  // namespace pixfuse::steps
