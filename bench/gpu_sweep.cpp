// Times kernels with block sizes other than the planner's, which is how its costs are tuned.
//
// Each line of the standard input is a trial; a block of 0 by 0 is left to the planner:
//
//   WIDTH HEIGHT CHANNELS TYPE  BLOCK_WIDTH BLOCK_HEIGHT WORDS_IN_FLIGHT  PIPELINE
//
// With --print it needs no GPU, and prints each trial's kernels instead.
#include <algorithm>
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

#include "core/thread_pool.hpp"
#include "cuda/cuda.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "gpu_timing.hpp"
#include "steps/parser.hpp"

namespace {

using namespace pixfuse;  // NOLINT(google-build-using-namespace)

/// For --print.
constexpr int kSharedBytesOfH100 = 228 << 10;

struct Trial {
  Format format;
  cuda::Tuning tuning;
  std::string pipeline;

  [[nodiscard]] Graph graph() const { return steps::parse(pipeline).lower(format); }
};

std::vector<Trial> read_trials() {
  std::vector<Trial> trials;
  Trial trial;
  std::string type;
  while (std::cin >> trial.format.width >> trial.format.height >> trial.format.channels >> type >>
             trial.tuning.width >> trial.tuning.height >> trial.tuning.words_in_flight &&
         std::getline(std::cin, trial.pipeline)) {
    trial.format.type = type == "u16" ? Type::u16 : (type == "f32" ? Type::f32 : Type::u8);
    trial.tuning.shared = cuda::SharedLimits::of_multiprocessor(kSharedBytesOfH100);
    trial.tuning.in_batches = true;
    trials.push_back(trial);
  }
  return trials;
}

/// Nothing if the block that was asked for does not fit, so that the pass had to be split.
std::unique_ptr<Executor> prepare(const Trial& trial, cuda::Gpu& gpu) {
  const Graph graph = trial.graph();
  if (trial.tuning.width > 0) {
    try {
      if (cuda::explain(graph, trial.tuning).kernels != cuda::explain(graph).kernels)
        return nullptr;
      cuda::plan(graph, trial.tuning);
    } catch (const Error&) {
      return nullptr;
    }
  }
  return cuda::prepare(graph, gpu, trial.tuning);
}

void time_trials(const std::vector<Trial>& trials) {
  cuda::Gpu& gpu = cuda::DriverGpu::get(0);
  std::vector<std::unique_ptr<Executor>> executors(trials.size());
  parallel_for(std::ssize(trials), 0, [&](auto i) { executors[i] = prepare(trials[i], gpu); });

  const bench::Workspace workspace;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (!executors[i]) continue;
    const auto& [format, tuning, pipeline] = trials[i];
    const Graph graph = trials[i].graph();
    const std::int64_t frames = bench::frames_for(format);
    const Format stored = graph.storage_of(graph.results().front());
    const View output = workspace.output(stored, frames);
    const CheckedCall job{workspace.input(format, frames), {&output, 1}};
    const double ms = bench::median_ms([&] { executors[i]->run(job); });
    const std::int64_t moved = format.frame_bytes() + stored.frame_bytes();
    const std::string line =
        concat(format.width, 'x', format.channels, to_string(format.type), ' ', tuning.width, 'x',
               tuning.height, '/', tuning.words_in_flight, pipeline.substr(0, 70), " # ",
               cuda::explain(graph, tuning).passes[0].method);
    std::printf("%5.2f %s\n", ms / workspace.floor_ms(frames * moved), line.c_str());
  }
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<Trial> trials = read_trials();
  if (count > 1 && std::string(arguments[1]) == "--print") {
    for (const Trial& trial : trials) {
      for (const cuda::Launch& launch : cuda::plan_launches(trial.graph(), trial.tuning)) {
        std::cout << "// " << launch.source.shared_bytes << " shared bytes\n" << launch.source.text;
      }
    }
  } else {
    time_trials(trials);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
