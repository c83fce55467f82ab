#include <algorithm>
#include <array>
#include <deque>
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

class CpuExecutor final : public Executor {
 public:
  CpuExecutor(const Graph& graph, const Tuning& tuning) {
    for (plan::Pass& pass : plan_for(graph)) {
      if (!passes_.empty()) between_bytes_ = std::max(between_bytes_, pass.input.frame_bytes());
      passes_.emplace_back(std::move(pass), tuning);
    }
    frames_at_once_ = std::max<Index>(tuning.between_passes_bytes / between_bytes_, 1);
  }

  void run(const Job& job) const override {
    if (passes_.size() == 1) return passes_.front().run(job);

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

 private:
  std::deque<PreparedPass> passes_;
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
