#include "engine/shared_launches.hpp"

#include <vector>

#include "cuda/driver/driver_gpu.hpp"
#include "engine/staging.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {

void run_in_shared_launches(std::span<const cuda::Program* const> programs,
                            std::span<const Call> calls, Device gpu, const Options& options,
                            Stream stream) {
  std::vector<const cuda::Program*> frame_programs;
  std::vector<Call> frames;
  std::int64_t staged_bytes = 0;
  const auto flush = [&] {
    Staging staging(gpu, options.threads, stream,
                    is_gpu(calls.front().input.device()) ? &options.allocator : nullptr);
    std::vector<CheckedCall> jobs;
    jobs.reserve(frames.size());
    for (const Call& frame : frames) jobs.push_back(staging.bring(frame));
    cuda::run_together(frame_programs, jobs, cuda::DriverGpu::get(gpu.index()));
    staging.finish();
    frame_programs.clear();
    frames.clear();
    staged_bytes = 0;
  };
  for (std::size_t i = 0; i < calls.size(); ++i) {
    for (std::int64_t frame = 0; frame < calls[i].input.frames(); ++frame) {
      if (staged_bytes >= kStagingBytes) flush();
      frame_programs.push_back(programs[i]);
      frames.push_back(calls[i].part(frame, 1));
      if (needs_staging(calls[i], gpu)) staged_bytes += calls[i].bytes_per_frame();
    }
  }
  flush();
}

}  // namespace pixfuse
