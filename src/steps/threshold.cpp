#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower(const Step& step, Graph& graph) {
  graph.append(Compare{step.get<double>("level"), step.get<bool>("invert")});
}

}  // namespace

Descriptor threshold_step() {
  return {
      .name = "threshold",
      .summary = "A mask of the samples that reach a level",
      .formula = "255 where v >= LEVEL, else 0, channel by channel.",
      .example = "gray | threshold 128",
      .parameters =
          {
              {"level", any_number(), "in the image's own units", Given::bare_always},
              {"invert", flag(), "swaps 0 and 255", Given::by_name, "false"},
          },
      .lower = lower,
  };
}

}  // namespace pixfuse::steps
