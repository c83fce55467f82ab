// The steps that map each level to another, whatever its channel.
#include "steps/meaning.hpp"
#include "steps/open_numbers.hpp"
#include "steps/points/convert.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower_invert(const Step& step, Graph& graph) {
  const Format format = graph.output();
  Rescaling scale = full_range_scale(format.type, format.type);
  for (int c = 0; c < colour_count(format); ++c) {
    scale.multiplier[c] = -1;
    scale.offset[c] = static_cast<float>(needed_white(step, format));
  }
  graph.append(program_of(scale, format.channels), format);
}

bool is_no_span(double span) { return static_cast<float>(span) == 0; }

void check_levels(const Step& step) {
  const auto& range = step.get<Numbers>("range");
  if (!step.is_open("range") && is_no_span(range[1] - range[0]))
    step.refuse_value("range", "LOW and HIGH must differ");
}

void lower_levels(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  const std::vector<Number> range = numbers_of(step, "range", graph);
  const std::optional<Number> span = difference(range[1], range[0]);
  if (!span) refuse_open(step);
  if (span->is_open())
    graph.require({{*span}, [](const double* value) { return !is_no_span(*value); }});
  const Format format = graph.output();
  const auto top = static_cast<float>(white(format.type));
  const auto exponent = static_cast<float>(1 / step.get<double>("gamma"));
  const Expr place(Opcode::saturate, {(Expr::sample(0) - range[0]) / *span});
  const Expr tone = exponent == 1 ? place * top : Expr(Opcode::tone, {place, exponent, top});
  graph.append(for_each_channel(tone, format.channels, Effect::computed), format);
  restore_alpha(graph, source);
}

}  // namespace

Descriptor invert_step() {
  return {
      .name = "invert",
      .summary = "The negative",
      .formula = "white - v. White is 255, 65535, or 1 for f32, unless the image has its own.",
      .example = "invert",
      .lower = lower_invert,
  };
}

Descriptor levels_step() {
  return {
      .name = "levels",
      .summary = "Stretches a range of levels from black to white",
      .formula =
          "max * clamp((v - LOW) / (HIGH - LOW), 0, 1) ^ (1 / gamma), where max is the type's "
          "white. The quotient is in single "
          "precision, and the power is a fixed series of doubles. NaN gives 0.",
      .example = "levels 20,235 gamma=1.2",
      .parameters =
          {
              opened({"range", list("two numbers, LOW,HIGH", {2}, any_number()),
                      "in the image's own units", Given::bare_always}),
              {"gamma", number(0.001, 1000), "above 1 brightens", Given::by_name, "1"},
          },
      .check = check_levels,
      .lower = lower_levels,
      .white_after = [](const Step&, const Format&) -> std::optional<float> { return kFullRange; },
  };
}

}  // namespace pixfuse::steps
