#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "core/fail.hpp"
#include "core/memory.hpp"
#include "cpu/cost.hpp"
#include "cpu/cpu.hpp"
#include "cpu/prepared_pass.hpp"
#include "cpu/scratch.hpp"
#include "plan/structure.hpp"

namespace pixfuse::cpu {
namespace {

bool is_pass(const plan::Group& group) { return group.stores || group.reduces; }

std::vector<plan::Group> groups_of(const Graph& graph) {
  return plan::partition(graph, [&](const plan::Group& group) {
    return is_pass(group) && Pass(graph, group).is_worth_fusing();
  });
}

/// From frame `first` on. Passes write only to the output.
Place place_of(const ConstView& view, Index first) {
  const Index frame_pitch = view.frames() > 1 ? view.frame_pitch() : 0;
  return {const_cast<Byte*>(bytes_at(view.data())) + first * frame_pitch, view.pitch(),
          frame_pitch};
}

class CpuExecutor final : public Executor {
 public:
  CpuExecutor(const Graph& graph, const Tuning& tuning)
      : graph_(plan::simplify(graph)),
        groups_(groups_of(graph_)),
        scratch_(graph_, groups_),
        frames_at_once_(
            std::max<Index>(tuning.between_passes_bytes / (scratch_.bytes_per_frame() + 1), 1)) {
    for (const plan::Group& group : groups_) {
      passes_.push_back(is_pass(group) ? std::make_unique<PreparedPass>(Pass(graph_, group), tuning)
                                       : nullptr);
    }
  }

  void run(const CheckedCall& job) const override {
    const Index frames = job.input.frames();
    const Index part = scratch_.bytes_per_frame() > 0 ? std::min(frames_at_once_, frames) : frames;
    std::vector<Place> places(graph_.nodes().size() + 1);
    Memory memory;
    if (scratch_.bytes_per_frame() > 0) memory = allocate_host(part * scratch_.bytes_per_frame());
    scratch_.place(bytes_at(memory.get()), part, places);

    for (Index first = 0; first < frames; first += part) {
      const Index count = std::min(part, frames - first);
      place_callers_memory(job, first, places);
      for (std::size_t i = 0; i < groups_.size(); ++i) {
        if (const auto id = groups_[i].reduces)
          std::memset(places[*id].data, 0, count * places[*id].frame_pitch);
        if (passes_[i]) {
          passes_[i]->run(places, count, job.threads);
        } else {
          summarise_frames(groups_[i].nodes.back(), places, count);
        }
      }
    }
  }

 private:
  void place_callers_memory(const CheckedCall& job, Index first, std::span<Place> places) const {
    if (job.output) places.back() = places[graph_.result()] = place_of(*job.output, first);
    for (NodeId id = 0; id < std::ssize(graph_.nodes()); ++id) {
      if (const auto* input = graph_[id].as<Input>()) {
        places[id] = place_of(input->operand < 0 ? job.input : job.operands[input->operand], first);
      }
    }
    if (const auto id = graph_.measurement()) {
      const Index count = std::ssize(graph_.value_names());
      places[*id] = {bytes_at(job.values + first * count), 0, count * Index{sizeof(double)}};
    }
  }

  void summarise_frames(NodeId id, std::span<const Place> places, Index frames) const {
    const Node& node = graph_[id];
    for (Frame frame{places, 0}; frame.index < frames; ++frame.index) {
      const auto totals = [&](NodeId input) {
        return row_of<scalar::Total>(frame.place(input).data);
      };
      summarise(*node.as<Summary>(), totals(node.inputs.front()), totals(node.inputs.back()),
                row_of<double>(frame.place(id).data));
    }
  }

  Graph graph_;
  std::vector<plan::Group> groups_;
  Scratch scratch_;
  Index frames_at_once_;
  std::vector<std::unique_ptr<PreparedPass>> passes_;  ///< For each group; null for a summary.
};

}  // namespace

std::unique_ptr<Executor> prepare(const Graph& graph, const Tuning& tuning) {
  return std::make_unique<CpuExecutor>(graph, tuning);
}

std::unique_ptr<Executor> prepare(const Graph& graph) { return prepare(graph, {}); }

Explanation explain(const Graph& graph) {
  const Tuning tuning;
  const Graph simple = plan::simplify(graph);
  Explanation explanation;
  const std::vector<plan::Group> groups = groups_of(simple);
  explanation.scratch_bytes = Scratch(simple, groups).bytes_per_frame();
  for (const plan::Group& group : groups) {
    if (!is_pass(group)) {
      explanation.passes.back().operations.push_back(
          describe(simple[group.nodes.back()].primitive));
      continue;
    }
    const Index width = Strips(Pass(simple, group), tuning).columns().back().size();
    explanation.passes.push_back({concat("row by row, in strips up to ", width, " wide, with ",
                                         tuning.kernels->instruction_set),
                                  plan::describe(simple, group)});
  }
  explanation.kernels = static_cast<int>(explanation.passes.size());
  return explanation;
}

double estimate_seconds(const Graph& graph) {
  const Graph simple = plan::simplify(graph);
  double seconds = 0;
  for (const plan::Group& group : groups_of(simple)) {
    if (is_pass(group)) seconds += estimate_seconds(Pass(simple, group));
  }
  return seconds;
}

std::string describe_device() {
  const int threads = available_threads();
  return concat(supported_kernels().front().instruction_set, ", ", threads,
                threads == 1 ? " thread" : " threads");
}

}  // namespace pixfuse::cpu
