#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"
#include "steps/windows/rank.hpp"

namespace pixfuse::steps {
namespace {

void lower_median(const Step& step, Graph& graph) {
  append_rank(graph, Rank{centred_window(step.get<Size>("size")), border_of(step, graph.output()),
                          Rank::Keep::median});
}

}  // namespace

Descriptor median_step() {
  return {
      .name = "median",
      .summary = "The middle value of a window; removes specks, and keeps edges",
      .formula =
          "Of the window's n samples in order, the one at index n / 2, channel by channel: an even "
          "window takes the upper middle. Alpha is filtered like any channel, and a hidden colour "
          "ranks first. NaN ranks last, and "
          "-0 below 0.",
      .example = "median 3",
      .parameters = with_border({window_parameter(kMaxRankSide)}, BorderRule::replicate),
      .check = check_border,
      .lower = lower_median,
  };
}

}  // namespace pixfuse::steps
