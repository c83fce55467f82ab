#include "steps/measurements/histogram.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower_threshold(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  const bool invert = step.get<bool>("invert");
  if (const auto* level = step.get_if<double>("level")) {
    graph.append(Compare{*level, invert});
  } else {
    const NodeId histogram = add_histogram(graph);
    const NodeId levels = graph.add(Summary{Summary::Kind::otsu}, {histogram});
    graph.set_result(graph.add(Compare{.invert = invert, .level_is_given = true},
                               {graph[histogram].inputs.front(), levels}));
  }
  restore_alpha(graph, source);
}

}  // namespace

Descriptor threshold_step() {
  return {
      .name = "threshold",
      .summary = "A mask of the samples that reach a level",
      .formula =
          "u8: 255 where v >= LEVEL, else 0, channel by channel. otsu takes, for each frame and "
          "channel, "
          "the lowest level from 1 up that gives the greatest variance between the samples below "
          "it and "
          "the rest, compared exactly; f32 goes through convert u16 for it.",
      .example = "gray | threshold 128",
      .parameters =
          {
              {"level", either(any_number(), word({"otsu"})), "in the image's own units",
               Given::bare_always},
              {"invert", flag(), "swaps 0 and 255", Given::by_name, "false"},
          },
      .lower = lower_threshold,
  };
}

}  // namespace pixfuse::steps
