#include "engine/device_choice.hpp"

#include <algorithm>
#include <atomic>

#include "core/fail.hpp"
#include "cpu/cpu.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "cuda/jit/nvrtc.hpp"
#include "pixfuse/threads.hpp"

namespace pixfuse {
namespace {

// What a started GPU costs for images in host memory; docs/performance.md has the measurements.
constexpr double kCallSeconds = 60e-6;
constexpr double kBytesPerThreadSecond = 6e9;
constexpr double kMostBytesPerSecond = 25e9;

std::atomic<int> preferred_gpu = -1;  // none

DeviceInfo describe_gpu(int index) {
  const cuda::GpuProperties gpu = cuda::gpu_properties(index);
  const std::string what =
      concat(gpu.name, ", sm_", gpu.capability, ", ", gpu.memory_bytes >> 20, " MiB");
  if (gpu.capability < cuda::kOldestCapability) {
    return {Device::cuda(index), false,
            concat(what, ": pixfuse needs sm_", cuda::kOldestCapability, " or later")};
  }
  try {
    return {Device::cuda(index), true, concat(what, ", NVRTC ", cuda::nvrtc_version())};
  } catch (const Error& error) {
    return {Device::cuda(index), false, concat(what, ": ", error.what())};
  }
}

/// The preferred one comes first, or else the thread's current one.
std::vector<Device> usable_gpus() {
  std::vector<Device> gpus;
  for (const DeviceInfo& info : devices()) {
    if (info.usable && info.device != Device::cpu()) gpus.push_back(info.device);
  }
  if (gpus.empty()) return gpus;
  const int preferred = preferred_gpu;
  const Device first = Device::cuda(preferred >= 0 ? preferred : cuda::current_gpu());
  std::ranges::stable_partition(gpus, [&](Device gpu) { return gpu == first; });
  return gpus;
}

}  // namespace

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> found{{Device::cpu(), true, cpu::describe_device()}};
  try {
    // With no GPU, asking about the first gives the reason.
    for (int index = 0; index < std::max(cuda::gpu_count(), 1); ++index) {
      found.push_back(describe_gpu(index));
    }
  } catch (const Error& error) {
    found.push_back({Device::cuda(static_cast<int>(found.size()) - 1), false, error.what()});
  }
  return found;
}

void prefer_gpu(int index) noexcept { preferred_gpu = index; }

Device gpu_holding(const void* address) {
  const std::optional<int> index = cuda::gpu_holding(address);
  if (!index)
    fail(Category::argument, "the address should be on a GPU, but is ordinary host memory");
  return Device::cuda(*index);
}

Device fastest_device() {
  for (const Device gpu : usable_gpus()) {
    try {
      cuda::DriverGpu::get(gpu.index());
      return gpu;
    } catch (const Error& error) {
      if (error.category() == Category::internal) throw;
    }
  }
  return Device::cpu();
}

int checked_threads(int threads) {
  if (threads < 0) fail(Category::argument, "threads must be 0 (all) or more, not ", threads);
  return threads;
}

Estimate estimate_for(const Graph& graph, std::int64_t frames, int threads) {
  const int cores = threads > 0 ? std::min(threads, available_threads()) : available_threads();
  std::int64_t moved = graph.input().frame_bytes();
  for (const Result& result : graph.results()) moved += graph.storage_of(result).frame_bytes();
  const double rate = std::min(cores * kBytesPerThreadSecond, kMostBytesPerSecond);
  const auto count = static_cast<double>(frames);
  return {count * cpu::estimate_seconds(graph) / cores,
          kCallSeconds + count * static_cast<double>(moved) / rate};
}

Device likely_device_for(const Graph& graph, std::int64_t frames, const Options& options) {
  const int threads = checked_threads(options.threads);
  if (options.device != Device()) return options.device;
  const Estimate estimate = estimate_for(graph, frames, threads);
  if (estimate.cpu_seconds <= kGpuStartSeconds + estimate.gpu_seconds) return Device::cpu();
  const std::vector<Device> gpus = usable_gpus();
  return gpus.empty() ? Device::cpu() : gpus.front();
}

Device device_for(const Graph& graph, std::int64_t frames, const Options& options) {
  const Device likely = likely_device_for(graph, frames, options);
  return options.device == Device() && likely != Device::cpu() ? fastest_device() : likely;
}

}  // namespace pixfuse
