// Times what surrounds a kernel: compiling, loading, a call, and small frames. It prints Markdown,
// and exits with 1 on a miss.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <tuple>

#include "core/fail.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "gpu_timing.hpp"
#include "gpu_workloads.hpp"
#include "markdown.hpp"

namespace pixfuse::bench {
namespace {

constexpr double kCompileMs = 1000;
constexpr double kLoadMs = 20;
constexpr double kFrameMicroseconds = 15;
constexpr double kCallMicroseconds = 10;
constexpr double kSmallFramesRatio = 1.5;

/// Of the founding jobs, and of a pipeline with several passes.
struct FirstUses {
  double start_ms = 0;
  std::array<double, kFoundingJobs + 1> prepare_ms = {};
};

FirstUses time_first_uses(const std::vector<Workload>& jobs) {
  FirstUses times{wall_ms([] {
    std::ignore = devices();
    cuda::DriverGpu::get(0);
  })};
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Pipeline pipeline = Pipeline::parse(jobs[i].pipeline);
    const Format format{1920, 1080, jobs[i].channels};
    times.prepare_ms.at(i) =
        wall_ms([&] { std::ignore = pipeline.prepare(format, {.device = Device::cuda()}); });
  }
  return times;
}

/// Only a process that has not started CUDA can show these.
FirstUses in_a_new_process(const std::vector<Workload>& jobs) {
  std::array<int, 2> ends{};
  expect(pipe(ends.data()) == 0, "a pipe");
  FirstUses times;
  const pid_t child = fork();
  if (child == 0) {
    times = time_first_uses(jobs);
    _exit(::write(ends[1], &times, sizeof(times)) == sizeof(times) ? 0 : 1);
  }
  close(ends[1]);
  const bool told = ::read(ends[0], &times, sizeof(times)) == sizeof(times);
  close(ends[0]);
  waitpid(child, nullptr, 0);
  if (!told) fail(Category::device, "the GPU could not be used");
  return times;
}

/// The frames differ from call to call, and a long copy ahead of them hides the host's time.
double device_microseconds(const Workspace& workspace, const Workload& job) {
  constexpr int kCalls = 32;
  const Enqueuer enqueuer(workspace, job.pipeline, {1920, 1080, job.channels}, kCalls);
  const Format large{3840, 2160, 4, Type::f32};
  std::array<double, 11> samples{};
  for (double& sample : samples) {
    copy(workspace.input(large), workspace.output(large));
    sample = cuda::DriverGpu::get(0).milliseconds(
        [&] {
          for (int frame = 0; frame < kCalls; ++frame) enqueuer.frame(frame);
        },
        nullptr);
  }
  std::ranges::sort(samples);
  return 1000 * samples[samples.size() / 2] / kCalls;
}

/// Few enough calls that the driver's queue never fills.
double host_microseconds(const Workspace& workspace, const Workload& job) {
  constexpr int kCalls = 100;
  const Enqueuer enqueuer(workspace, job.pipeline, {64, 64, job.channels}, 1);
  std::array<double, 21> samples{};
  for (double& sample : samples) {
    cuda::DriverGpu::get(0).synchronize(nullptr);
    sample = wall_ms([&] {
      for (int call = 0; call < kCalls; ++call) enqueuer.all_frames();
    });
  }
  std::ranges::sort(samples);
  return 1000 * samples[samples.size() / 2] / kCalls;
}

int report() {
  std::vector<Workload> jobs = workloads();
  jobs.resize(kFoundingJobs);
  jobs.push_back(
      {"long", "median 3 | rotate 10 | gaussian 2 | resize 640x360 | threshold otsu", 3, 0});

  std::string cache = std::filesystem::temp_directory_path() / "pixfuse-XXXXXX";
  expect(mkdtemp(cache.data()) != nullptr, "a temporary folder");
  setenv("PIXFUSE_CACHE_DIR", cache.c_str(), 1);
  setenv("CUDA_CACHE_DISABLE", "1", 1);  // NVRTC keeps its results there too
  const FirstUses compiled = in_a_new_process(jobs);
  const FirstUses loaded = in_a_new_process(jobs);
  std::cout << "Starting CUDA and opening NVRTC take " << figure(loaded.start_ms) << " ms.\n";

  bool met = true;
  const auto held = [&](double value, double target) {
    met &= value <= target;
    return figure(value, value <= target);
  };
  print_heading({"Pipeline", "Compile, ms", "Load, ms", "1080p frame, µs", "Host's call, µs",
                 "224x224 against 4K"});
  const Workspace workspace;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Workload& job = jobs[i];
    std::vector<std::string> cells{shown(job.pipeline), held(compiled.prepare_ms[i], kCompileMs),
                                   held(loaded.prepare_ms[i], kLoadMs)};
    if (i < kFoundingJobs) {
      const auto floors = [&](int width, int height) {
        return measure(workspace, job.pipeline, {width, height, job.channels}).floors;
      };
      cells.push_back(held(device_microseconds(workspace, job), kFrameMicroseconds));
      cells.push_back(held(host_microseconds(workspace, job), kCallMicroseconds));
      cells.push_back(held(floors(224, 224) / floors(3840, 2160), kSmallFramesRatio));
    }
    cells.resize(6);
    print_row(cells);
  }
  print_row({"Target", concat(kCompileMs), concat(kLoadMs), concat(kFrameMicroseconds),
             concat(kCallMicroseconds), concat(kSmallFramesRatio)});
  std::filesystem::remove_all(cache);
  return met ? 0 : 1;
}

}  // namespace
}  // namespace pixfuse::bench

int main() try { return pixfuse::bench::report(); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
