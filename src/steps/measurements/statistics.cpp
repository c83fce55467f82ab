#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void measure_colours(Graph& graph, Reduce::Term term, Summary::Kind kind,
                     std::vector<std::string> names) {
  const NodeId totals = graph.add(Reduce{term}, {add_colours(graph, graph.result())});
  graph.measure(graph.add(Summary{kind}, {totals}), std::move(names));
}

void lower_stats(const Step& /*step*/, Graph& graph) {
  std::vector<std::string> names;
  for (int c = 0; c < colour_count(graph.output()); ++c) {
    for (const char* name : {"min", "max", "mean", "deviation"})
      names.push_back(concat(name, '[', c, ']'));
  }
  measure_colours(graph, Reduce::Term::moments, Summary::Kind::stats, std::move(names));
}

void lower_count(const Step& /*step*/, Graph& graph) {
  measure_colours(graph, Reduce::Term::nonzero, Summary::Kind::totals, {"count"});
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
          "Alpha is left out.",
      .example = "stats",
      .role = Role::measurement,
      .lower = lower_stats,
  };
}

Descriptor count_step() {
  return {
      .name = "count",
      .summary = "Counts the pixels that are not 0",
      .formula = "count is the number of pixels with a channel, other than alpha, that is not 0.",
      .example = "gray | threshold 200 | count",
      .role = Role::measurement,
      .lower = lower_count,
  };
}

}  // namespace pixfuse::steps
