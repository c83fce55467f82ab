#include "engine/dispatch.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/fail.hpp"
#include "cuda/driver/api.hpp"
#include "engine/device_choice.hpp"
#include "engine/variables.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

/// A smaller gain is not worth a share of the GPU, and may be noise.
constexpr double kLeastSpeedUp = 1.2;
/// For a plan and its tables, once the kernels are there.
constexpr double kPlanningSeconds = 0.005;
/// Other work only ever adds time, so one slow call says little.
constexpr double kMostRise = 1.25;

void run_timed(const Runner& runner, const Call& call, const Variables& variables, Stream stream,
               std::atomic<double>& seconds) {
  const auto start = std::chrono::steady_clock::now();
  runner.run(call, variables, stream);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  seconds = std::min(taken.count(), kMostRise * seconds);
}

}  // namespace

Dispatch::Dispatch(Graph graph, std::int64_t frames, const Options& options, Forgone& by_pipeline)
    : first_(std::move(graph), options.device == Device() ? Device::cpu() : options.device,
             checked_threads(options.threads), frames, options.max_memory),
      frames_(frames),
      threads_(options.threads),
      max_memory_(options.max_memory),
      may_use_gpu_(options.device == Device()),
      by_pipeline_(by_pipeline) {
  if (!may_use_gpu_) return;
  const Estimate estimate = estimate_for(first_.graph(), frames, threads_);
  cpu_seconds_ = estimate.cpu_seconds;
  gpu_seconds_ = estimate.gpu_seconds;
}

void Dispatch::run(Call call, const Options& options) {
  call.allocator = &options.allocator;
  if (!may_use_gpu_) return first_.run(std::move(call), options.variables, options.stream);
  // Memory that is on a GPU must be refused whichever device's turn it is.
  for (const ConstView& operand : operands_for(first_.graph(), options.variables)) {
    if (is_gpu(operand.device()))
      return first_.run(std::move(call), options.variables, options.stream);
  }
  const Runner* gpu = worthwhile_gpu();
  if (gpu == nullptr || !try_on(*gpu, call, options))
    run_timed(first_, call, options.variables, options.stream, cpu_seconds_);
}

const Runner* Dispatch::worthwhile_gpu() {
  if (cpu_seconds_ < kLeastSpeedUp * gpu_seconds_) return nullptr;
  if (gpu_is_ready_) return cuda::driver_is_callable() ? &*gpu_ : nullptr;  // not after a fork

  const double saving = cpu_seconds_ - gpu_seconds_;
  const bool pays_for_start = (by_pipeline_ += saving) > kGpuStartSeconds;
  const bool pays_for_plan = (by_format_ += saving) > kPlanningSeconds;
  if (!pays_for_start || !pays_for_plan) return nullptr;
  // Other threads go on with the CPU meanwhile.
  const std::unique_lock lock(starting_, std::try_to_lock);
  if (!lock || gpu_is_ready_) return nullptr;
  gpu_ = try_gpu_runner(first_.graph(), fastest_device(), threads_, frames_, max_memory_);
  may_use_gpu_ = gpu_is_ready_ = gpu_.has_value();
  return gpu_ ? &*gpu_ : nullptr;
}

bool Dispatch::try_on(const Runner& gpu, const Call& call, const Options& options) {
  const bool done = try_on_gpu(gpu.device(), options.stream, options.on_note, [&](Stream stream) {
    run_timed(gpu, call, options.variables, stream, gpu_seconds_);
  });
  if (!done) may_use_gpu_ = false;
  return done;
}

}  // namespace pixfuse
