// Times kernels with block sizes other than the planner's, which is how its costs are tuned.
//
// Each line of the standard input is a trial; a block of 0 by 0 is left to the planner:
//
//   WIDTH HEIGHT CHANNELS TYPE  BLOCK_WIDTH BLOCK_HEIGHT WORDS_IN_FLIGHT  PIPELINE
//
// A TYPE such as `u8a` has alpha, and one such as `u8p` is planar.
// A WIDTH of 0 runs the plan for any size: on 256 frames of 300 to 640 a side, or with a HEIGHT on
// so many boxes of a 1080p frame. With no words in flight, it plans as for a batch of mixed sizes.
//
// With --print it needs no GPU, and prints each trial's kernels instead.
#include <algorithm>
#include <cstdio>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "core/numbers.hpp"
#include "core/thread_pool.hpp"
#include "cuda/cuda.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/batch_state.hpp"
#include "gpu_timing.hpp"
#include "steps/any_size.hpp"
#include "steps/parser.hpp"

namespace {

using namespace pixfuse;  // NOLINT(google-build-using-namespace)

/// For --print.
constexpr int kSharedBytesOfH100 = 228 << 10;

struct Trial {
  Format format;
  cuda::Tuning tuning;
  std::string pipeline;

  [[nodiscard]] bool takes_any_size() const { return format.width == 0; }
  [[nodiscard]] Graph graph() const {
    const steps::Chain chain = steps::parse(pipeline);
    if (!takes_any_size()) return chain.lower(format);
    return steps::lower_for_any_size(chain, with_size(format, 640, 480)).value();
  }
};

std::vector<Trial> read_trials() {
  std::vector<Trial> trials;
  Trial trial;
  std::string type;
  while (std::cin >> trial.format.width >> trial.format.height >> trial.format.channels >> type >>
             trial.tuning.width >> trial.tuning.height >> trial.tuning.words_in_flight &&
         std::getline(std::cin, trial.pipeline)) {
    trial.format.type =
        type.starts_with("u16") ? Type::u16 : (type.starts_with("f32") ? Type::f32 : Type::u8);
    trial.format.alpha = type.ends_with('a');
    trial.format.planar = type.ends_with('p');
    trial.tuning.shared = cuda::SharedLimits::of_multiprocessor(kSharedBytesOfH100);
    trial.tuning.in_batches = true;
    trial.tuning.mixed_sizes = trial.tuning.words_in_flight == 0;
    if (trial.tuning.mixed_sizes) trial.tuning.words_in_flight = cuda::Tuning().words_in_flight;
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

std::vector<ConstView> frames_of_any_size(const bench::Workspace& workspace, const Format& kind) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every trial gets the same
  const auto draw = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  const ConstView frame = workspace.input(with_size(kind, 1920, 1080), 1);
  std::vector<Region> boxes(kind.height);
  for (Region& box : boxes) box = {draw(0, 1500), draw(0, 600), draw(30, 300), draw(60, 450)};
  std::vector<ConstView> frames = regions(frame, boxes);
  for (const std::byte* next = frame.data(); boxes.empty() && frames.size() < 256;) {
    const Format format = with_size(kind, draw(300, 640), draw(300, 640));
    frames.emplace_back(next, format, Placement{.device = frame.device()});
    next += round_up(format.frame_bytes(), 512);
  }
  return frames;
}

/// The milliseconds of a run, and the bytes that it must read and write.
std::pair<double, std::int64_t> time_trial(const Trial& trial, const Executor& executor,
                                           const bench::Workspace& workspace) {
  const Graph graph = trial.graph();
  const std::vector<ConstView> inputs =
      trial.takes_any_size()
          ? frames_of_any_size(workspace, trial.format)
          : std::vector{workspace.input(trial.format, bench::frames_for(trial.format))};
  const Batch batch(inputs);
  const auto sources = batch.state().sources(nullptr);
  const View output = workspace.output(graph.storage_of(graph.results().front()), batch.size());
  const CheckedCall job{.input = trial.takes_any_size() ? output : inputs.front(),
                        .outputs = {&output, 1},
                        .sources = &sources};
  std::int64_t bytes = batch.size() * output.format().frame_bytes();
  for (const ConstView& input : inputs) bytes += input.frames() * input.format().frame_bytes();
  return {bench::median_ms([&] { executor.run(job); }), bytes};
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
    const auto [ms, bytes] = time_trial(trials[i], *executors[i], workspace);
    const std::string line = concat(
        format.width, 'x', format.height, 'x', format.channels, to_string(format.type), ' ',
        tuning.width, 'x', tuning.height, '/', tuning.mixed_sizes ? 0 : tuning.words_in_flight,
        pipeline.substr(0, 70), " # ", cuda::explain(graph, tuning).passes[0].method);
    std::printf("%5.2f %.4f ms %s\n", ms / workspace.floor_ms(bytes), ms, line.c_str());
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
