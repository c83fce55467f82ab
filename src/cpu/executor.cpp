#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <utility>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/memory.hpp"
#include "cpu/cost.hpp"
#include "cpu/cpu.hpp"
#include "cpu/prepared_pass.hpp"

namespace pixfuse::cpu {
namespace {

plan::Plan plan_for(const Graph& graph) { return plan::make_plan(graph, worth_fusing); }

template <class AnyView>
AnyView some_frames(const AnyView& view, Index first, Index count) {
  return {view.row(0, first), view.format(), {view.pitch(), count, view.frame_pitch()}};
}

Format in_one_row(Format format) {
  format.width *= std::exchange(format.height, 1);
  return format;
}

/// Points alone do not care where a row ends. They run at the speed of memory, where even the start
/// of each row shows, so packed frames go through them as one row.
std::optional<plan::Pass> in_one_row(plan::Pass pass) {
  const bool only_points = pass.leading_points() == std::ssize(pass.operations);
  if (!only_points || pass.addressing.map_count() > 0 || in_one_row(pass.input).width > kMaxSide) {
    return std::nullopt;
  }
  pass.input = in_one_row(pass.input);
  pass.output = in_one_row(pass.output);
  pass.addressing = plan::Addressing(pass.input);
  for (plan::Operation& point : pass.operations) {
    point.input = in_one_row(point.input);
    point.output = in_one_row(point.output);
  }
  return pass;
}

template <class AnyView>
AnyView view_in_one_row(const AnyView& view) {
  return {view.data(), in_one_row(view.format()), {0, view.frames(), view.frame_pitch()}};
}

bool is_packed(const ConstView& view) { return view.pitch() == view.format().row_bytes(); }

class CpuExecutor final : public Executor {
 public:
  CpuExecutor(const Graph& graph, const Tuning& tuning) {
    plan::Plan plan = plan_for(graph);
    if (auto pass = in_one_row(plan.front()); pass && plan.size() == 1) {
      one_row_.emplace(std::move(*pass), tuning);
    }
    for (plan::Pass& pass : plan) {
      if (!passes_.empty()) between_bytes_ = std::max(between_bytes_, pass.input.frame_bytes());
      passes_.emplace_back(std::move(pass), tuning);
    }
    frames_at_once_ = std::max<Index>(tuning.between_passes_bytes / between_bytes_, 1);
  }

  void run(const Job& job) const override {
    if (one_row_ && is_packed(job.input) && is_packed(*job.output)) {
      one_row_->run(
          {view_in_one_row(job.input), view_in_one_row(*job.output), nullptr, job.threads});
    } else if (passes_.size() == 1) {
      passes_.front().run(job);
    } else {
      run_several(job);
    }
  }

 private:
  void run_several(const Job& job) const {
    const Index frames = job.input.frames();
    const Index part = std::min(frames_at_once_, frames);
    std::array<Memory, 2> between{allocate_host(part * between_bytes_)};
    if (passes_.size() > 2) between[1] = allocate_host(part * between_bytes_);

    for (Index first = 0; first < frames; first += part) {
      const Index count = std::min(part, frames - first);
      Job step{.input = some_frames(job.input, first, count), .threads = job.threads};
      for (std::size_t i = 0; i + 1 < passes_.size(); ++i) {
        const View result(between[i % 2].get(), passes_[i].output(), {.frames = count});
        passes_[i].run({.input = step.input, .output = result, .threads = job.threads});
        step.input = result;
      }
      if (job.output) step.output = some_frames(*job.output, first, count);
      if (job.values != nullptr) step.values = job.values + first;
      passes_.back().run(step);
    }
  }

  std::deque<PreparedPass> passes_;
  std::optional<PreparedPass> one_row_;
  Index between_bytes_ = 1;  ///< The largest frame that one pass leaves for the next.
  Index frames_at_once_ = 1;
};

}  // namespace

std::unique_ptr<Executor> prepare(const Graph& graph, const Tuning& tuning) {
  return std::make_unique<CpuExecutor>(graph, tuning);
}

std::unique_ptr<Executor> prepare(const Graph& graph) { return prepare(graph, {}); }

Explanation explain(const Graph& graph) {
  const Tuning tuning;
  Explanation explanation;
  for (const plan::Pass& pass : plan_for(graph)) {
    const Index width = Strips(pass, tuning).columns().back().size();
    explanation.passes.push_back({concat("row by row, in strips up to ", width, " wide, with ",
                                         tuning.kernels->instruction_set),
                                  plan::describe(pass)});
  }
  explanation.kernels = static_cast<int>(explanation.passes.size());
  return explanation;
}

double estimate_seconds(const Graph& graph) {
  double seconds = 0;
  for (const plan::Pass& pass : plan_for(graph)) seconds += estimate_seconds(pass);
  return seconds;
}

int available_threads() { return ThreadPool::shared().threads(); }

std::string describe_device() {
  const int threads = available_threads();
  return concat(supported_kernels().front().instruction_set, ", ", threads,
                threads == 1 ? " thread" : " threads");
}

void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task) {
  ThreadPool::shared().run(count, threads, task);
}

}  // namespace pixfuse::cpu
