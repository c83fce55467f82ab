#include "engine/runner.hpp"

#include <algorithm>
#include <utility>

#include "cpu/cpu.hpp"
#include "cuda/cuda.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/lanes.hpp"
#include "engine/staging.hpp"
#include "engine/variables.hpp"
#include "engine/view_checks.hpp"
#include "reference/reference.hpp"

namespace pixfuse {
namespace {

std::unique_ptr<Executor> make_executor(const Graph& graph, Device device, std::int64_t frames) {
  if (is_gpu(device)) {
    return cuda::prepare(graph, cuda::DriverGpu::get(device.index()),
                         {.in_batches = frames >= kManyFrames});
  }
  return device == Device::reference() ? reference::prepare(graph) : cpu::prepare(graph);
}

}  // namespace

Runner::Runner(Graph graph, Device device, int threads, std::int64_t frames)
    : graph_(std::move(graph)),
      device_(device),
      threads_(threads),
      executor_(make_executor(graph_, device, frames)) {}

void Runner::run(Call call, const Variables& variables, Stream stream) const {
  call.operands = operands_for(graph_, variables);
  check_call(graph_, call, device_);
  run_checked(call, stream);
}

void Runner::run_checked(const Call& call, Stream stream) const {
  const auto run_whole = [&](const Call& whole) {
    Staging staging(device_, threads_, stream);
    executor_->run(staging.bring(whole));
    staging.finish();
  };
  if (!needs_staging(call, device_)) return run_whole(call);
  if (is_gpu(device_) && !is_gpu(call.input.device()))
    return run_in_lanes(*executor_, call, device_, threads_, stream);

  const std::int64_t frames = call.input.frames();
  const std::int64_t most = std::max<std::int64_t>(kStagingBytes / call.bytes_per_frame(), 1);
  for (std::int64_t first = 0; first < frames; first += most)
    run_whole(call.part(first, std::min(most, frames - first)));
}

}  // namespace pixfuse
