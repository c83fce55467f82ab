#include "cpu/chain.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "core/overloaded.hpp"
#include "cpu/cost.hpp"
#include "cpu/stages/fork.hpp"
#include "cpu/stages/primitives.hpp"

namespace pixfuse::cpu {
namespace {

/// A pass that is expected to take longer looks out for an interruption so often. A shorter one
/// does so only between strips.
constexpr double kSecondsPerCheck = 0.02;

/// Makes stages from the sinks back to memory.
class Builder {
 public:
  Builder(const Pass& pass, const Kernels& kernels, SharedTables& tables)
      : pass_(pass),
        graph_(pass.graph()),
        kernels_(kernels),
        tables_(tables),
        checks_(estimate_seconds(pass) / kSecondsPerCheck) {}

  [[nodiscard]] Operation operation(NodeId id) const {
    return {graph_, id, kernels_, tables_.at(id), pass_.orientation()};
  }

  /// Called once for each taker of the node.
  StagePtr rows_of(NodeId id) {
    StagePtr stage = unchecked_rows_of(id);
    if (checks_ <= 1) return stage;
    // Every stage checks, since one row of a later one can pull all the rows of this one.
    const Format& format = graph_[id].format;
    const auto rows = static_cast<double>(std::min(format.width, format.height));
    return interruptible_stage(std::move(stage), static_cast<Index>(rows / checks_) + 1);
  }

 private:
  StagePtr unchecked_rows_of(NodeId id) {
    const Format& format = graph_[id].format;
    if (pass_.group().reads_node(id)) return read_stage(id, format, pass_.orientation(), kernels_);
    if (pass_.takers(id) == 1) return stage_for(id);
    std::vector<StagePtr>& branches = branches_[id];
    if (branches.empty())
      branches =
          fork(stage_for(id), format.pixel_bytes(), pass_.drift(id).value(), pass_.takers(id));
    StagePtr branch = std::move(branches.back());
    branches.pop_back();
    return branch;
  }

  StagePtr first_input(NodeId id) {
    const Node& node = graph_[id];
    StagePtr input = rows_of(node.inputs.front());
    if (wraps(node)) return wrap_stage(std::move(input), operation(id));
    if (node.is_gather() && !pass_.gives_any_row(node.inputs.front()))
      return skipping_stage(std::move(input));
    return input;
  }

  StageInputs inputs_of(NodeId id) {
    StageInputs stages;
    if (graph_[id].traits.needs_stored_input) return stages;
    stages.push_back(first_input(id));
    for (const NodeId input : std::span(graph_[id].inputs).subspan(1)) {
      if (graph_[input].is_image()) stages.push_back(rows_of(input));
    }
    return stages;
  }

  StagePtr stage_for(NodeId id) {
    return std::visit(Overloaded{[&](const auto& primitive) {
                                   return make_stage(primitive, inputs_of(id), operation(id));
                                 },
                                 [](const OneOf<Input, Fit, Reduce, Summary> auto&) -> StagePtr {
                                   fail(Category::internal,
                                        "rows were asked of a primitive that gives none");
                                 }},
                      graph_[id].primitive);
  }

  const Pass& pass_;
  const Graph& graph_;
  const Kernels& kernels_;
  SharedTables& tables_;
  double checks_;                                     ///< For an interruption, in one frame.
  std::map<NodeId, std::vector<StagePtr>> branches_;  ///< Those that no taker has yet.
};

}  // namespace

Chain::Chain(const Pass& pass, const Kernels& kernels, SharedTables& tables) {
  const Graph& graph = pass.graph();
  Builder builder(pass, kernels, tables);
  for (const NodeId id : pass.group().stores) {
    sinks_.push_back(store_sink(builder.rows_of(id), place_to_store(graph, id), graph[id].format,
                                pass.orientation(), kernels));
  }
  for (const NodeId id : pass.group().reduces)
    sinks_.push_back(reduce_sink(builder.rows_of(graph[id].inputs.front()), builder.operation(id)));
}

void Chain::run(const Frame& frame, const Region& region) {
  stop_if_interrupted();
  coming_.clear();
  for (const SinkPtr& sink : sinks_) sink->start({frame.places, frame.index, &coming_}, region);
  for (Index y = region.rows.begin; y < region.rows.end; ++y) {
    for (const SinkPtr& sink : sinks_) sink->take(y);
  }
}

void Chain::finish() {
  for (const SinkPtr& sink : sinks_) sink->finish();
}

}  // namespace pixfuse::cpu
