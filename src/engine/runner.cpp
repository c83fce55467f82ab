#include "engine/runner.hpp"

#include <algorithm>
#include <utility>

#include "core/memory_limit.hpp"
#include "cpu/cpu.hpp"
#include "cuda/cuda.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/lanes.hpp"
#include "engine/memory_needed.hpp"
#include "engine/staging.hpp"
#include "engine/variables.hpp"
#include "engine/view_checks.hpp"
#include "reference/reference.hpp"

namespace pixfuse {
namespace {

std::unique_ptr<Executor> make_executor(const Graph& graph, Device device, std::int64_t frames,
                                        std::int64_t max_memory) {
  if (device == Device::cpu()) return cpu::prepare(graph, max_memory);
  memory_needed(graph, device, frames, {.max_memory = max_memory});
  if (is_gpu(device)) {
    return cuda::prepare(graph, cuda::DriverGpu::get(device.index()),
                         {.in_batches = frames >= kManyFrames});
  }
  return reference::prepare(graph);
}

}  // namespace

Runner::Runner(Graph graph, Device device, int threads, std::int64_t frames,
               std::int64_t max_memory)
    : graph_(std::move(graph)),
      device_(device),
      threads_(threads),
      max_memory_(max_memory),
      executor_(make_executor(graph_, device, frames, max_memory)) {}

void Runner::run(Call call, const Variables& variables, Stream stream) const {
  call.operands = operands_for(graph_, variables);
  check_call(graph_, call, device_, stream);
  run_checked(call, stream);
}

void Runner::run_checked(const Call& call, Stream stream) const {
  const auto run_whole = [&](const Call& whole) {
    Staging staging(device_, threads_, stream, call.allocator);
    executor_->run(staging.bring(whole));
    staging.finish();
  };
  if (!needs_staging(call, device_)) return run_whole(call);
  if (is_gpu(device_) && !is_gpu(call.input.device()))
    return run_in_lanes(*executor_, call, device_, threads_, stream);

  const std::int64_t frames = call.input.frames();
  std::int64_t room = kStagingBytes;
  if (!is_gpu(device_) && max_memory_ != kUnlimitedMemory) {
    const std::int64_t own =
        memory_needed(graph_, device_, frames, {.threads = threads_, .max_memory = max_memory_});
    check_max_memory(own + call.bytes_per_frame(), max_memory_);
    room = std::min(room, max_memory_ - own);
  }
  const std::int64_t most = std::max<std::int64_t>(room / call.bytes_per_frame(), 1);
  for (std::int64_t first = 0; first < frames; first += most)
    run_whole(call.part(first, std::min(most, frames - first)));
}

}  // namespace pixfuse
