// Runs a program on a batch of one format. A run only enqueues work.
#include <algorithm>
#include <utility>

#include "core/thread_pool.hpp"
#include "cuda/binding.hpp"
#include "plan/planes.hpp"

namespace pixfuse::cuda {
namespace {

class CudaExecutor final : public Executor {
 public:
  CudaExecutor(Program program, Gpu& gpu) : program_(std::move(program)), gpu_(gpu) {
    kernels_.resize(program_.launches.size());
    parallel_for(std::ssize(kernels_), 0,
                 [&](std::int64_t i) { kernels_[i] = gpu.load(program_.launches[i].source); });
    for (Launch& launch : program_.launches) {
      const std::vector<std::byte> tables = std::exchange(launch.tables, {});
      tables_.push_back(tables.empty() ? nullptr : gpu.allocate_constant(std::ssize(tables)));
      if (!tables.empty()) tables_.back()->write(tables);
    }
  }

  void run(const CheckedCall& job) const override {
    const std::int64_t frames = job.input.frames();
    const std::int64_t per_frame = program_.scratch_bytes + program_.zeroed_bytes;
    const std::int64_t part = std::clamp<std::int64_t>(kScratchBytes / (per_frame + 1), 1,
                                                       std::min(frames, kLongestGridSide));
    const Memory memory = scratch_memory(gpu_, part * per_frame, job.stream, job.allocator);
    std::byte* zeroed = memory.get() + part * program_.scratch_bytes;

    for (std::int64_t first = 0; first < frames; first += part) {
      const std::int64_t count = std::min(part, frames - first);
      if (program_.zeroed_bytes > 0) gpu_.zero(zeroed, count * program_.zeroed_bytes, job.stream);
      const Binding binding{program_, job, first, memory.get(), zeroed};
      for (std::size_t i = 0; i < kernels_.size(); ++i) {
        const Launch& launch = program_.launches[i];
        if (!needs(job, launch)) continue;
        ConstantBuffer* tables = tables_[i].get();
        if (tables != nullptr) tables->will_be_read_on(job.stream);
        binding.enqueue(gpu_, kernels_[i], launch, tables != nullptr ? tables->data() : nullptr,
                        launch.is_of_operands && shares_operands(job) ? 1 : count);
      }
    }
  }

 private:
  Program program_;
  Gpu& gpu_;
  std::vector<Kernel> kernels_;
  std::vector<std::shared_ptr<ConstantBuffer>> tables_;  ///< Null for a launch that has none.
};

}  // namespace

std::unique_ptr<Executor> prepare(const Graph& graph, Gpu& gpu, Tuning tuning) {
  if (const std::optional<Graph> plane = plan::for_one_plane(graph))
    return plan::plane_by_plane(prepare(*plane, gpu, tuning));
  tuning.shared = gpu.shared_limits();
  return std::make_unique<CudaExecutor>(*plan(graph, tuning), gpu);
}

}  // namespace pixfuse::cuda
