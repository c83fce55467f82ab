#include "pixfuse/benchmark.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "core/thread_pool.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/device_choice.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

/// Calls take turns on inputs of this many bytes in all, so that no cache holds the next one.
constexpr std::int64_t kRotationBytes = std::int64_t{128} << 20;
constexpr std::int64_t kMostInputs = 1024;
constexpr std::int64_t kCopyRowBytes = std::int64_t{4} << 20;
constexpr std::int64_t kCopyRowsOnGpu = 128;
constexpr std::int64_t kCopyRowsOnCpu = 32;

constexpr int kMostSamples = 21;
constexpr int kFewestSamples = 3;
constexpr double kBudgetMs = 1000;

using Work = std::function<void()>;

Image random_frames(const Format& format, std::int64_t frames, Device device) {
  Image image(format, frames);
  std::mt19937_64 random(1);
  std::byte* bytes = image.view().data();
  for (std::int64_t left = frames * format.frame_bytes(); left > 0; left -= 8, bytes += 8) {
    std::uint64_t word = random();
    // Two floats from 0.5 up to 1: random bits would hold NaNs, and denormals, which are slow.
    if (format.type == Type::f32) word = (word & 0x007f'ffff'007f'ffff) | 0x3f00'0000'3f00'0000;
    std::memcpy(bytes, &word, std::min<std::int64_t>(left, 8));
  }
  return is_gpu(device) ? image.to(device) : std::move(image);
}

/// The variables of a run, with each image on the device. One that is only a format gets random
/// pixels.
class Operands {
 public:
  Operands(const Options& options, std::int64_t frames)
      : run_options_{options.stream, options.variables} {
    for (Variable& variable : run_options_.variables) {
      if (const auto* format = std::get_if<Format>(&variable.value)) {
        images_.push_back(random_frames(*format, frames, options.device));
      } else if (const auto* view = std::get_if<ConstView>(&variable.value)) {
        copy(*view, images_.emplace_back(view->format(), view->frames(), options.device),
             options.stream);
      } else {
        continue;
      }
      variable.value = images_.back().view();
      bytes_ += batch_bytes(images_.back().format(), images_.back().frames());
    }
  }

  [[nodiscard]] const RunOptions& run_options() const { return run_options_; }
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

 private:
  RunOptions run_options_;
  std::vector<Image> images_;
  std::int64_t bytes_ = 0;
};

double time_once(const Work& work, const Options& options) {
  if (is_gpu(options.device)) {
    constexpr int kCalls = 4;
    work();  // keeps the queue full, so that the latency of a launch stays out of the figure
    const auto calls = [&] {
      for (int i = 0; i < kCalls; ++i) work();
    };
    return cuda::DriverGpu::get(options.device.index()).milliseconds(calls, options.stream) /
           kCalls;
  }
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double median_ms(const Work& work, const Options& options) {
  work();
  std::vector<double> samples;
  double spent = 0;
  while (samples.size() < kFewestSamples || (samples.size() < kMostSamples && spent < kBudgetMs)) {
    spent += samples.emplace_back(time_once(work, options));
  }
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

/// Bytes read plus bytes written, per millisecond.
double copy_rate(const Options& options) {
  const bool on_gpu = is_gpu(options.device);
  const Format format{kCopyRowBytes, on_gpu ? kCopyRowsOnGpu : kCopyRowsOnCpu};
  const Image from(format, 1, options.device);
  Image to(format, 1, options.device);
  const ConstView source = from.view();
  const View target = to.view();
  if (!on_gpu) std::memset(const_cast<std::byte*>(source.data()), 1, format.frame_bytes());

  const int threads = options.device == Device::reference() ? 1 : options.threads;
  const std::int64_t parts =
      threads > 0 ? std::min(threads, available_threads()) : available_threads();
  const std::int64_t part_bytes = format.frame_bytes() / parts;
  const Work work = [&] {
    if (on_gpu) return copy(source, target, options.stream);
    parallel_for(parts, threads, [&](std::int64_t part) {
      std::memcpy(target.data() + part * part_bytes, source.data() + part * part_bytes, part_bytes);
    });
  };
  return 2 * static_cast<double>(format.frame_bytes()) / median_ms(work, options);
}

}  // namespace

Timing benchmark(const Pipeline& pipeline, const Format& input, std::int64_t frames,
                 const Options& given) {
  Options options = given;
  if (options.device == Device()) options.device = fastest_device();
  const std::int64_t input_bytes = batch_bytes(input, frames);
  const Prepared prepared = pipeline.prepare(input, options);
  const double rate = copy_rate(options);

  const std::int64_t turns = std::min(ceil_div(kRotationBytes, input_bytes), kMostInputs);
  const Image inputs = random_frames(input, turns * frames, options.device);
  const Operands operands(options, frames);
  std::int64_t moved = input_bytes + operands.bytes();
  std::vector<Image> results;
  Targets targets;
  for (const ResultFormat& result : prepared.result_formats()) {
    const std::int64_t values = result.values.size();
    const Format stored =
        result.is_image() ? result.format : Format{values * std::int64_t{sizeof(double)}, 1};
    const View view = results.emplace_back(stored, frames, options.device).view();
    const std::span span(reinterpret_cast<double*>(view.data()), frames * values);
    targets.push_back(result.is_image() ? Target(result.name, view) : Target(result.name, span));
    moved += batch_bytes(stored, frames);
  }

  std::int64_t turn = 0;
  const Work work = [&] {
    const ConstView source(inputs.view().row(0, turn++ % turns * frames), input,
                           {.frames = frames, .device = inputs.device()});
    prepared.run_all(source, targets, operands.run_options());
  };
  return {options.device, pipeline.explain(input, options).kernels, median_ms(work, options),
          static_cast<double>(moved) / rate};
}

}  // namespace pixfuse
