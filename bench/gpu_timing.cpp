#include "gpu_timing.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <random>
#include <vector>

#include "core/fail.hpp"
#include "cuda/driver/driver_gpu.hpp"

namespace pixfuse::bench {
namespace {

constexpr Format kBuffer{4 << 20, 528};
constexpr std::int64_t kMargin = 4 << 20;

Image make_input(bool flat) {
  Image part({kBuffer.width, 16});
  std::mt19937_64 random(1);
  for (std::int64_t i = 0; i < part.format().frame_bytes(); i += 8) {
    const std::uint64_t word = flat ? 0x4d4d4d4d4d4d4d4d : random();
    std::memcpy(part.view().data() + i, &word, sizeof(word));
  }
  Image whole(kBuffer, 1, Device::cuda());
  for (std::int64_t y = 0; y < kBuffer.height; y += part.format().height) {
    copy(part.view(), View(whole.view().row(y), part.format(), {.device = Device::cuda()}));
  }
  return whole;
}

template <class AnyView>
AnyView frames_in(const AnyView& buffer, const Format& format, std::int64_t frames) {
  if (frames * format.frame_bytes() > kBuffer.frame_bytes() - 2 * kMargin) {
    fail(Category::argument, "frames of ", to_string(format),
         " do not fit the benchmark's buffers");
  }
  return {buffer.data() + kMargin, format, {.frames = frames, .device = Device::cuda()}};
}

/// `$flat` and `$dark` are the batch's first and last frames.
Variables operands_in(const std::string& text, const ConstView& batch) {
  Variables operands;
  if (text.find("$flat") != text.npos) operands.emplace_back("flat", batch.frame(0));
  if (text.find("$dark") != text.npos)
    operands.emplace_back("dark", batch.frame(batch.frames() - 1));
  return operands;
}

}  // namespace

double median_ms(const std::function<void()>& work) {
  constexpr int kCalls = 4;
  std::array<double, 11> samples{};
  for (double& sample : samples) {
    work();  // keeps the queue full, so that the latency of a launch stays out of the figure
    const auto calls = [&] {
      for (int i = 0; i < kCalls; ++i) work();
    };
    sample = cuda::DriverGpu::get(0).milliseconds(calls, nullptr) / kCalls;
  }
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

double wall_ms(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double median_wall_ms(const std::function<void()>& work, int samples) {
  work();
  std::vector<double> times(samples);
  for (double& time : times) time = wall_ms(work);
  std::ranges::sort(times);
  return times[samples / 2];
}

Workspace::Workspace(bool flat) : input_(make_input(flat)), output_(kBuffer, 1, Device::cuda()) {
  const Format copied{3840, 2160, 4};
  bytes_per_ms_ = 2.0 * kFrames * static_cast<double>(copied.frame_bytes()) /
                  median_ms([&] { copy(input(copied), output(copied)); });
}

ConstView Workspace::input(const Format& format, std::int64_t frames) const {
  return frames_in(input_.view(), format, frames);
}

View Workspace::output(const Format& format, std::int64_t frames) const {
  return frames_in(output_.view(), format, frames);
}

std::span<double> Workspace::values(std::int64_t frames) const {
  return {reinterpret_cast<double*>(output_.view().data()), static_cast<std::size_t>(frames)};
}

Enqueuer::Enqueuer(const Workspace& workspace, const std::string& text, const Format& format,
                   std::int64_t frames)
    : input_(workspace.input(format, frames)),
      options_{.variables = operands_in(text, input_)},
      prepared_(Pipeline::parse(text).prepare(
          format, {.device = Device::cuda(), .variables = options_.variables})),
      output_(workspace.output(prepared_.output_format(), frames)),
      values_(workspace.values(frames)) {}

std::int64_t Enqueuer::bytes() const {
  const bool stores = prepared_.value_names().empty();
  return (input_.frames() + std::ssize(options_.variables)) * input_.format().frame_bytes() +
         (stores ? input_.frames() * output_.format().frame_bytes() : 0);
}

void Enqueuer::run(const ConstView& input, const View& output, std::span<double> values) const {
  prepared_.value_names().empty() ? prepared_.run(input, output, options_)
                                  : prepared_.measure(input, values, options_);
}

Result measure(const Workspace& workspace, const std::string& text, const Format& format) {
  const Enqueuer enqueuer(workspace, text, format, frames_for(format));
  const double ms = median_ms([&] { enqueuer.all_frames(); });
  return {ms, ms / workspace.floor_ms(enqueuer.bytes()),
          Pipeline::parse(text)
              .explain(format, {.device = Device::cuda(), .variables = enqueuer.operands()})
              .kernels};
}

}  // namespace pixfuse::bench
