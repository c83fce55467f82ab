#include "steps/measurements/histogram.hpp"

#include <map>
#include <mutex>

#include "core/fork.hpp"
#include "steps/points/convert.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

/// The graphs that are alive together share their names.
ValueNames bin_names(int channels, Type type) {
  static constinit ForkSafeMutex mutex;
  const std::lock_guard lock(mutex);
  static std::map<std::pair<int, Type>, ValueNames::weak_type> known;
  if (ValueNames names = known[{channels, type}].lock()) return names;
  auto names = std::make_shared<std::vector<std::string>>();
  names->reserve(channels * (white(type) + 1));
  for (int c = 0; c < channels; ++c) {
    for (int level = 0; level <= white(type); ++level)
      names->push_back(concat("histogram[", c, "][", level, ']'));
  }
  known[{channels, type}] = names;
  return names;
}

void lower_histogram(const Step& /*step*/, Graph& graph) {
  const NodeId measured = graph.result();
  graph.set_result(add_colours(graph, measured));
  const NodeId counts = add_histogram(graph);
  const Format format = graph[counts].format;
  graph.count_names(format.channels * (white(format.type) + 1));
  graph.measure(graph.add(Summary{Summary::Kind::totals}, {counts}),
                bin_names(format.channels, format.type));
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
      .lower = lower_histogram,
  };
}

}  // namespace pixfuse::steps
