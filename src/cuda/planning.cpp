#include <algorithm>
#include <utility>

#include "cuda/cuda.hpp"
#include "cuda/empty_boxes.hpp"
#include "cuda/tiled.hpp"
#include "cuda/untiled.hpp"
#include "plan/joins.hpp"
#include "plan/masks.hpp"
#include "plan/planes.hpp"
#include "plan/structure.hpp"

namespace pixfuse::cuda {
namespace {

using Role = Buffer::Role;

class Planner {
 public:
  Planner(const Graph& graph, const Tuning& tuning)
      : graph_(plan::join_branches(plan::simplify(graph))),
        masks_(plan::find_masks(graph_)),
        tuning_(tuning) {}

  [[nodiscard]] const Graph& graph() const { return graph_; }

  /// The same on every GPU, so that `explain` needs none.
  [[nodiscard]] std::vector<plan::Group> groups() const {
    Tuning portable = tuning_;
    portable.in_batches = false;
    if (portable.width == 0) portable.shared = {};
    const plan::CanFuse can_fuse = [&](const plan::Group& group) {
      const std::optional<TiledPass> pass = TiledPass::design(graph_, masks_, group, portable);
      return pass && !pass->is_wasteful();
    };
    return plan::join_outputs(
        graph_, plan::join_reductions(graph_, plan::partition(graph_, can_fuse), can_fuse),
        can_fuse);
  }

  [[nodiscard]] std::optional<TiledPass> tiled(const plan::Group& group) const {
    return TiledPass::design(graph_, masks_, group, tuning_);
  }

 private:
  Graph graph_;
  std::vector<bool> masks_;
  Tuning tuning_;
};

/// Scratch memory serves another buffer once the last launch that names one has run.
void place_buffers(Program& program) {
  std::vector<Lease> leases(program.buffers.size(), {0, -1, -1});
  for (int i = 0; i < std::ssize(program.launches); ++i) {
    for (const BufferId id : program.launches[i].slots) {
      if (program.buffers[id].role != Role::scratch) continue;
      leases[id] = {program.buffers[id].bytes, leases[id].first < 0 ? i : leases[id].first, i};
    }
  }
  const std::vector<std::int64_t> offsets = place(leases);
  program.scratch_bytes = offsets.back();
  for (std::size_t id = 0; id < leases.size(); ++id) {
    Buffer& buffer = program.buffers[id];
    buffer.offset = buffer.role == Role::zeroed ? program.zeroed_bytes : offsets[id];
    if (buffer.role == Role::zeroed) program.zeroed_bytes += buffer.bytes;
  }
}

/// A buffer is written by the first launch that names it.
void mark_work_of_operands(Program& program) {
  std::vector<bool> is_written(program.buffers.size());
  const auto is_of_operands = [&](BufferId id) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.role == Role::input || buffer.role == Role::output) return false;
    return buffer.role == Role::operand || buffer.is_of_operands || !is_written[id];
  };
  for (Launch& launch : program.launches) {
    launch.is_of_operands = !launch.sources_offset && launch.numbers.empty() &&
                            std::ranges::all_of(launch.slots, is_of_operands);
    for (const BufferId id : launch.slots) {
      if (!is_written[id]) program.buffers[id].is_of_operands = launch.is_of_operands;
      is_written[id] = true;
    }
  }
}

}  // namespace

std::shared_ptr<const Program> plan(const Graph& graph, const Tuning& tuning) {
  const Planner planner(graph, tuning);
  Buffers buffers(planner.graph());
  auto program = std::make_shared<Program>();
  const std::vector<plan::Group> groups = planner.groups();
  const bool has_boxes = may_have_gpu_boxes(graph);
  for (const plan::Group& group : groups) {
    if (group.is_summary()) {
      program->launches.push_back(summary_launch(planner.graph(), group.nodes[0], buffers));
    } else if (const std::optional<TiledPass> pass = planner.tiled(group)) {
      program->launches.push_back(pass->launch(buffers, has_boxes && groups.size() == 1));
    } else {
      expect(group.nodes.size() == 1 && group.ends().size() == 1, "a node alone");
      std::ranges::move(untiled_launches(planner.graph(), group.nodes[0], buffers),
                        std::back_inserter(program->launches));
    }
  }
  if (has_boxes && groups.size() > 1) {
    for (const Result& result : graph.results())
      program->launches.push_back(clearing_launch(planner.graph(), result, buffers));
  }
  program->buffers = buffers.all();
  place_buffers(*program);
  mark_work_of_operands(*program);
  return program;
}

Explanation explain(const Graph& graph, const Tuning& tuning) {
  if (const std::optional<Graph> plane = plan::for_one_plane(graph)) {
    Explanation explanation = explain(*plane, tuning);
    for (Explanation::Pass& pass : explanation.passes)
      pass.method += ", with each plane as a frame";
    return explanation;
  }
  const Planner planner(graph, tuning);
  Explanation explanation;
  for (const plan::Group& group : planner.groups()) {
    std::vector<std::string> lines = plan::describe(planner.graph(), group);
    if (group.is_summary()) {
      explanation.passes.back().operations.push_back(lines[0] + ", in a small kernel");
    } else if (const std::optional<TiledPass> pass = planner.tiled(group)) {
      explanation.kernels += 1;
      explanation.passes.push_back(pass->describe(group));
    } else {
      const auto [kernels, reason] = untiled_way(planner.graph()[group.nodes[0]]);
      explanation.kernels += kernels;
      explanation.passes.push_back(
          {concat(kernels == 1 ? "a kernel of its own" : "two kernels of its own",
                  ", through device memory, since ", reason),
           std::move(lines)});
    }
  }
  return explanation;
}

}  // namespace pixfuse::cuda
