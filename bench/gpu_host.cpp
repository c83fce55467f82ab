// Times images in host memory on a GPU, beside the bus, and what `auto` makes of the choice. It
// prints Markdown, and exits with 1 on a miss.
#include <algorithm>
#include <cstring>
#include <random>

#include "core/fail.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/device_choice.hpp"
#include "engine/dispatch.hpp"
#include "gpu_timing.hpp"
#include "gpu_workloads.hpp"
#include "markdown.hpp"
#include "steps/parser.hpp"

namespace pixfuse::bench {
namespace {

constexpr Format kFrame{3840, 2160, 3};
constexpr double kShareOfBus = 0.8;
constexpr double kTimesPlainCopies = 2.5;
constexpr double kMostRegret = 1.3;
constexpr int kSamples = 7;

struct HostFrames {
  HostFrames() {
    std::mt19937_64 random(1);
    for (std::int64_t at = 0; at < kFrames * kFrame.frame_bytes(); at += 8) {
      const std::uint64_t word = random();
      std::memcpy(input.view().data() + at, &word, sizeof(word));
    }
    copy(input, output);
  }

  Image input{kFrame, kFrames};
  Image output{kFrame, kFrames};
};

/// In GB/s of input.
double rate_of(const std::function<void()>& work) {
  return static_cast<double>(kFrames * kFrame.frame_bytes()) / median_wall_ms(work, kSamples) / 1e6;
}

/// Of all frames in one call, and of a call for each.
std::pair<double, double> rates_of(const std::string& text, HostFrames& frames) {
  const Prepared ready = Pipeline::parse(text).prepare(kFrame, {.device = Device::cuda()});
  const View output(frames.output.view().data(), ready.output_format(), {.frames = kFrames});
  return {rate_of([&] { ready.run(frames.input, output); }), rate_of([&] {
            for (int i = 0; i < kFrames; ++i)
              ready.run(frames.input.view().frame(i), output.frame(i));
          })};
}

bool report_streams(HostFrames& frames) {
  cuda::DriverGpu& gpu = cuda::DriverGpu::get(0);
  Image there(kFrame, kFrames, Device::cuda());
  const std::int64_t bytes = kFrames * kFrame.frame_bytes();
  const auto upload = [&] {
    gpu.upload(there.view().data(), frames.input.view().data(), bytes, nullptr);
  };
  const double plain = rate_of([&] {
    upload();
    gpu.download(frames.output.view().data(), there.view().data(), bytes, nullptr);
  });
  const std::vector<std::string> pipelines{"gaussian size=5", "gray | box 11 border=shrink"};
  std::vector<std::pair<double, double>> pageable;
  pageable.reserve(pipelines.size());
  for (const std::string& text : pipelines) pageable.push_back(rates_of(text, frames));

  const Pin input(frames.input);
  const Pin output(frames.output);
  const double bus = rate_of(upload);
  std::cout << "The bus uploads " << figure(bus)
            << " GB/s from pinned memory, and a plain round trip "
            << "of pageable memory does " << figure(plain) << ".\n";
  print_heading({"Pipeline", "Memory", "One call, GB/s", "Target", "A call for each frame"});
  bool met = true;
  const auto row = [&](const std::string& text, const char* memory, std::pair<double, double> rates,
                       double target) {
    met &= rates.first >= target;
    print_row({shown(text), memory, figure(rates.first, rates.first >= target), figure(target),
               figure(rates.second)});
  };
  for (std::size_t i = 0; i < pipelines.size(); ++i) {
    row(pipelines[i], "pinned", rates_of(pipelines[i], frames), kShareOfBus * bus);
    row(pipelines[i], "pageable", pageable[i], kTimesPlainCopies * plain);
  }
  return met;
}

/// Of a call, in a loop that has gone on long enough to pay for starting the GPU.
double steady_ms(const std::string& text, const Format& format, const Options& options,
                 HostFrames& frames) {
  Forgone forgone = kGpuStartSeconds;
  Dispatch dispatch(steps::parse(text).lower(format), 1, options, forgone);
  const Format result = dispatch.runner().graph().output();
  int turn = 0;
  const auto call = [&] {
    turn = (turn + 1) % kFrames;
    dispatch.run({ConstView(frames.input.view().row(0, turn), format),
                  {View(frames.output.view().row(0, turn), result)}},
                 options);
  };
  constexpr double kSettlingMs = 40;
  for (double spent = 0, calls = 0; spent < kSettlingMs || calls < 6; ++calls)
    spent += wall_ms(call);
  return median_wall_ms(call, kSamples);
}

bool report_choices(HostFrames& frames) {
  print_heading({"Pipeline", "Size", "Threads", "CPU, ms", "GPU, ms", "`auto` against the better"});
  bool met = true;
  for (const char* text : {"gray | box 11", "median 5"}) {
    for (const Format& format : {Format{64, 64, 3}, Format{640, 480, 3}, kFrame}) {
      for (const int threads : {1, available_threads()}) {
        const auto on = [&](Device device) {
          return steady_ms(text, format, {device, threads}, frames);
        };
        const double cpu = on(Device::cpu());
        const double gpu = on(Device::cuda());
        const double regret = on(Device()) / std::min(cpu, gpu);
        met &= regret <= kMostRegret;
        print_row({shown(text), concat(format.width, 'x', format.height), concat(threads),
                   figure(cpu), figure(gpu), figure(regret, regret <= kMostRegret)});
      }
    }
  }
  return met;
}

}  // namespace
}  // namespace pixfuse::bench

int main() try {
  pixfuse::bench::HostFrames frames;
  const bool streams_met = pixfuse::bench::report_streams(frames);
  return pixfuse::bench::report_choices(frames) && streams_met ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
