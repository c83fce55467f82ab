#include "engine/fallback.hpp"

#include <string>

#include "core/fail.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {

std::optional<Runner> try_gpu_runner(const Graph& graph, Device device, int threads,
                                     std::int64_t frames, std::int64_t max_memory) {
  try {
    if (is_gpu(device)) return Runner(graph, device, threads, frames, max_memory);
  } catch (const Error& error) {
    if (error.category() == Category::internal) throw;
  }
  return std::nullopt;
}

bool try_on_gpu(Device gpu, Stream stream, const std::function<void(std::string_view)>& on_note,
                const std::function<void(Stream)>& work) {
  std::string note;
  try {
    const cuda::CaptureModeScope mode(cuda::CaptureMode::relaxed);
    const auto own =
        stream == nullptr ? cuda::DriverGpu::get(gpu.index()).bus().borrow_stream() : std::nullopt;
    work(own ? **own : stream);
    return true;
  } catch (const Error& error) {
    if (error.category() == Category::device) {
      note = concat("the GPU could not be used, so the CPU took over: ", error.what());
    } else if (error.category() == Category::limit) {
      note = kGpuIsFull;
    } else {
      throw;
    }
  }
  if (on_note) on_note(note);
  return false;
}

}  // namespace pixfuse
