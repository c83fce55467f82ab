#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "core/memory.hpp"
#include "cpu/cost.hpp"
#include "cpu/cpu.hpp"
#include "cpu/memory_use.hpp"
#include "cpu/prepared_pass.hpp"

namespace pixfuse::cpu {
namespace {

/// From frame `first` on. Passes write only to the outputs.
Place place_of(const ConstView& view, Index first) {
  const Index frame_pitch = view.frames() > 1 ? view.frame_pitch() : 0;
  return {const_cast<Byte*>(bytes_at(view.data())) + first * frame_pitch, view.pitch(),
          frame_pitch};
}

class CpuExecutor final : public Executor {
 public:
  CpuExecutor(const Graph& graph, const Tuning& tuning) : plan_(graph), memory_use_(plan_, tuning) {
    for (const plan::Group& group : plan_.groups()) {
      stop_if_interrupted();
      const std::optional<Pass> pass = plan_.pass_for(group);
      passes_.push_back(
          pass ? std::make_unique<PreparedPass>(*pass, tuning, memory_use_.keeps_chains())
               : nullptr);
    }
  }

  void run(const CheckedCall& job) const override {
    const Scratch& scratch = plan_.scratch();
    const std::vector<plan::Group>& groups = plan_.groups();
    const Index frames = job.input.frames();
    const Index part = std::min(memory_use_.frames_at_once(), frames);
    std::vector<Place> places(graph_.nodes().size() + 1);
    Memory memory;
    if (scratch.bytes_per_frame() > 0) memory = allocate_host(part * scratch.bytes_per_frame());
    scratch.place(bytes_at(memory.get()), part, places);

    for (Index first = 0; first < frames; first += part) {
      const Index count = std::min(part, frames - first);
      place_callers_memory(job, first, places);
      for (std::size_t i = 0; i < groups.size(); ++i) {
        for (const NodeId id : groups[i].reduces)
          std::memset(places[id].data, 0, count * places[id].frame_pitch);
        if (passes_[i]) {
          passes_[i]->run(places, count, memory_use_.threads(job.threads));
        } else {
          summarise_frames(groups[i].nodes.back(), places, count);
        }
      }
    }
  }

 private:
  void place_callers_memory(const CheckedCall& job, Index first, std::span<Place> places) const {
    for (std::size_t i = 0; i < job.outputs.size(); ++i)
      places[place_to_store(graph_, graph_.results()[i].node)] = place_of(job.outputs[i], first);
    for (NodeId id = 0; id < std::ssize(graph_.nodes()); ++id) {
      if (const auto* input = graph_[id].as<Input>()) {
        places[id] = place_of(input->operand < 0 ? job.input : job.operands[input->operand], first);
      }
    }
  }

  void summarise_frames(NodeId id, std::span<const Place> places, Index frames) const {
    const Node& node = graph_[id];
    for (Frame frame{places, 0}; frame.index < frames; ++frame.index) {
      const auto totals = [&](NodeId input) {
        return row_of<scalar::Total>(frame.place(input).data);
      };
      const Summary& summary = *node.as<Summary>();
      const scalar::Total* first = totals(node.inputs.front());
      double* values = row_of<double>(frame.place(id).data);
      const auto* reduce = graph_[node.inputs.front()].as<Reduce>();
      if (summary.kind == Summary::Kind::totals && reduce->term == Reduce::Term::histogram) {
        // The bins may outnumber the pixels, and a count never needs the high part of its total.
        for (int i = 0; i < summary.value_count; ++i)
          values[i] = static_cast<double>(static_cast<i64>(first[i].low));
      } else {
        summarise(summary, first, totals(node.inputs.back()), values);
      }
    }
  }

  Plan plan_;
  const Graph& graph_ = plan_.graph();
  MemoryUse memory_use_;
  std::vector<std::unique_ptr<PreparedPass>> passes_;  ///< For each group; null for a summary.
};

}  // namespace

std::unique_ptr<Executor> prepare(const Graph& graph, const Tuning& tuning) {
  return std::make_unique<CpuExecutor>(graph, tuning);
}

std::unique_ptr<Executor> prepare(const Graph& graph, std::int64_t max_memory) {
  return prepare(graph, Tuning{.max_memory = max_memory});
}

std::int64_t memory_needed(const Graph& graph, std::int64_t frames, const Options& options) {
  return MemoryUse(Plan(graph), {.max_memory = options.max_memory}).bytes(frames, options.threads);
}

Explanation explain(const Graph& graph, const Options& options) {
  const Tuning tuning{.max_memory = options.max_memory};
  const Plan plan(graph);
  Explanation explanation;
  explanation.scratch_bytes = MemoryUse(plan, tuning).bytes(1, options.threads);
  std::map<NodeId, std::size_t> pass_of_totals;
  for (const plan::Group& group : plan.groups()) {
    const std::optional<Pass> pass = plan.pass_for(group);
    if (!pass) {
      explanation.passes[pass_of_totals.at(group.reads.back())].operations.push_back(
          describe(plan.graph()[group.nodes.back()].primitive));
      continue;
    }
    for (const NodeId id : group.reduces) pass_of_totals[id] = explanation.passes.size();
    const bool sideways = pass->orientation() == Orientation::sideways;
    const Index side = Strips(*pass, tuning).columns().back().size();
    explanation.passes.push_back(
        {concat(sideways ? "column by column" : "row by row", ", in strips up to ", side,
                sideways ? " high" : " wide", ", with ", tuning.kernels->instruction_set),
         plan::describe(plan.graph(), group)});
  }
  explanation.kernels = static_cast<int>(explanation.passes.size());
  return explanation;
}

double estimate_seconds(const Graph& graph) {
  const Plan plan(graph);
  double seconds = 0;
  for (const plan::Group& group : plan.groups()) {
    if (const std::optional<Pass> pass = plan.pass_for(group)) seconds += estimate_seconds(*pass);
  }
  return seconds;
}

std::string describe_device() {
  const int threads = available_threads();
  return concat(supported_kernels().front().instruction_set, ", ", threads,
                threads == 1 ? " thread" : " threads");
}

}  // namespace pixfuse::cpu
