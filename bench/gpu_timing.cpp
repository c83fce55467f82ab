#include "gpu_timing.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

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
AnyView frames_in(const AnyView& buffer, const Format& format) {
  if (kFrames * format.frame_bytes() > kBuffer.frame_bytes() - 2 * kMargin) {
    fail(Category::argument, "frames of ", to_string(format),
         " do not fit the benchmark's buffers");
  }
  return {buffer.data() + kMargin, format, {.frames = kFrames, .device = Device::cuda()}};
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

Workspace::Workspace(bool flat) : input_(make_input(flat)), output_(kBuffer, 1, Device::cuda()) {
  const Format copied{3840, 2160, 4};
  bytes_per_ms_ = 2.0 * kFrames * static_cast<double>(copied.frame_bytes()) /
                  median_ms([&] { copy(input(copied), output(copied)); });
}

ConstView Workspace::input(const Format& format) const { return frames_in(input_.view(), format); }

View Workspace::output(const Format& format) const { return frames_in(output_.view(), format); }

std::span<double> Workspace::values() const {
  return {reinterpret_cast<double*>(output_.view().data()), kFrames};
}

Result measure(const Workspace& workspace, const std::string& text, const Format& format) {
  const Pipeline pipeline = Pipeline::parse(text);
  const Options options{.device = Device::cuda()};
  const int passes = pipeline.explain(format, options).kernels;
  const Prepared prepared = pipeline.prepare(format, options);
  const ConstView input = workspace.input(format);
  if (pipeline.measures()) {
    const double ms = median_ms([&] { prepared.measure(input, workspace.values()); });
    return {ms, ms / workspace.floor_ms(format.frame_bytes()), passes};
  }
  const View output = workspace.output(prepared.output_format());
  const double ms = median_ms([&] { prepared.run(input, output); });
  return {ms, ms / workspace.floor_ms(format.frame_bytes() + output.format().frame_bytes()),
          passes};
}

}  // namespace pixfuse::bench
