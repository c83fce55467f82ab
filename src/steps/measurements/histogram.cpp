#include "steps/measurements/histogram.hpp"

#include "steps/points/convert.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower(const Step& /*step*/, Graph& graph) {
  const NodeId measured = graph.result();
  graph.set_result(add_colours(graph, measured));
  const NodeId counts = add_histogram(graph);
  const Format format = graph[counts].format;
  std::vector<std::string> names;
  for (int c = 0; c < format.channels; ++c) {
    for (int level = 0; level <= white(format.type); ++level)
      names.push_back(concat("histogram[", c, "][", level, ']'));
  }
  graph.measure(graph.add(Summary{Summary::Kind::totals}, {counts}), std::move(names));
  graph.set_result(measured);
}

}  // namespace

NodeId add_histogram(Graph& graph) {
  const Type type = graph.output().type == Type::u8 ? Type::u8 : Type::u16;
  return graph.add(Reduce{Reduce::Term::histogram}, {add_conversion(graph, graph.result(), type)});
}

Descriptor histogram_step() {
  return {
      .name = "histogram",
      .summary = "Counts the samples at each level",
      .formula =
          "histogram[c][v] is the number of samples of channel c that equal v. u8 has 256 levels, "
          "and u16 has 65536; f32 goes through convert u16. Alpha is left out.",
      .example = "gray | histogram",
      .role = Role::measurement,
      .lower = lower,
  };
}

}  // namespace pixfuse::steps
