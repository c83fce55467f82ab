#include "steps/hidden_colours.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower_stats(const Step& /*step*/, Graph& graph) {
  const Reduce moments{.term = Reduce::Term::moments, .skips_hidden = graph.output().alpha};
  const NodeId totals = graph.add(moments, {graph.result()});
  graph.measure(graph.add(Summary{Summary::Kind::stats}, {totals}),
                {{{"channel", colour_count(graph.output())}}, {"min", "max", "mean", "deviation"}});
}

void lower_count(const Step& /*step*/, Graph& graph) {
  const NodeId colours = add_colours(graph, add_filled_hidden(graph, graph.result()));
  const NodeId total = graph.add(Reduce{Reduce::Term::nonzero}, {colours});
  graph.measure(graph.add(Summary{Summary::Kind::totals}, {total}), {.fields = {"count"}});
}

}  // namespace

Descriptor stats_step() {
  return {
      .name = "stats",
      .summary = "Measures the extremes, mean and deviation of each channel",
      .formula =
          "min[c], max[c], mean[c] and deviation[c], for each channel c as it lies in memory. From "
          "the sum S and the sum of squares Q of n samples, the mean is S / n and the deviation "
          "sqrt(n Q - S²) / n. Integer sums are exact; those of f32 are doubles. NaN ranks last. "
          "Alpha is left out, and so are hidden pixels; if no other is left, each value is NaN.",
      .example = "stats",
      .role = Role::measurement,
      .skips_hidden = true,
      .lower = lower_stats,
  };
}

Descriptor count_step() {
  return {
      .name = "count",
      .summary = "Counts the pixels that are not 0",
      .formula =
          "count is the number of pixels with a channel, other than alpha, that is not 0. Hidden "
          "pixels are left out.",
      .example = "gray | threshold 200 | count",
      .role = Role::measurement,
      .skips_hidden = true,
      .lower = lower_count,
  };
}

}  // namespace pixfuse::steps
