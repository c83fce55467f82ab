#include "steps/windows/rank.hpp"

#include <limits>

#include "steps/hidden_colours.hpp"

namespace pixfuse::steps {

void append_rank(Graph& graph, Rank rank) {
  const Format format = graph.output();
  const bool is_real = format.type == Type::f32;
  const double lowest = is_real ? -std::numeric_limits<double>::infinity() : 0;
  rank.border = with_filled_hidden(rank.border, format, lowest);
  const NodeId ranked = graph.add(rank, {add_filled_hidden(graph, graph.result(), lowest)});
  graph.set_result(is_real ? add_filled_hidden(graph, ranked)
                           : ranked);  // leaves no infinity behind
}

}  // namespace pixfuse::steps
