// Numbers that a kernel reads when it runs give the bytes of the same numbers written in.
#include <algorithm>
#include <cmath>
#include <limits>

#include "support/open_numbers.hpp"
#include "support/random_cases.hpp"
#include "unit/gpu_api.hpp"

namespace pixfuse::test {
namespace {

using Bytes = std::vector<std::byte>;

/// All NaNs count as one.
Bytes bytes_in(const ConstView& view) {
  const Format& format = view.format();
  Bytes bytes(view.frames() * format.frame_bytes());
  copy(view, View(bytes.data(), format, {.frames = view.frames()}));
  for (std::size_t at = 0; format.type == Type::f32 && at < bytes.size(); at += sizeof(float)) {
    if (std::isnan(number_at(&bytes[at], NumberType::f32)))
      std::fill_n(&bytes[at], sizeof(float), std::byte{0xff});
  }
  return bytes;
}

Bytes bytes_in(const std::vector<Image>& images) {
  Bytes all;
  for (const Image& image : images) std::ranges::copy(bytes_in(image), std::back_inserter(all));
  return all;
}

/// Numbers on the GPU.
template <class T>
struct NumbersThere {
  NumbersThere(const std::vector<T>& values, NumberType type)
      : memory({std::ssize(values) * std::int64_t{sizeof(T)}, 1}, 1, kGpu),
        numbers{memory.view().data(), std::ssize(values), type, kGpu} {
    write(values);
  }
  void write(const std::vector<T>& values) {
    copy(ConstView(values.data(), memory.format()), memory);
  }

  Image memory;
  GpuNumbers numbers;
};

class GpuNumbersAtRandom : public GpuApi, public ::testing::WithParamInterface<OpenCase> {};

TEST_P(GpuNumbersAtRandom, GiveEachFrameTheBytesOfItsOwnWrittenIn) {
  const OpenCase& test = GetParam();
  const Pipeline pipeline = Pipeline::parse(test.pipeline);
  const CallersStream stream;
  for (const int seed : chain_seeds(1)) {
    Random random(seed);
    constexpr int kCount = 6;
    const Format format = test.kind.sized(draw(random, 50, 140), draw(random, 50, 90));
    const Canvas frames(format, kCount, Layout::random(random, format));
    frames.fill_randomly(random(), test.oddities);
    const Image input = uploaded(frames.view());

    std::vector<double> values;
    std::vector<Image> wanted;
    std::vector<Image> wanted_of_parts;
    std::vector<ConstView> parts;
    for (int i = 0; i < kCount; ++i) {
      const std::vector<double> own = test.draw(random, i);
      values.insert(values.end(), own.begin(), own.end());
      const Pipeline written = Pipeline::parse(test.written(own));
      const Options by_reference{.device = Device::reference()};
      const std::array part{Region{i, 1, format.width - 2 * i, format.height - 1 - i % 2}};
      wanted.push_back(written.run(frames.view().frame(i), by_reference));
      wanted_of_parts.push_back(
          written.run(regions(frames.view().frame(i), part)[0], by_reference));
      parts.push_back(regions(input.view().frame(i), part).front());
    }

    const NumbersThere there(values, NumberType::f64);
    const NumberArray on_gpu = NumberArray::gpu_per_frame(there.numbers, kCount);
    for (const NumberArray& each : {NumberArray::per_frame(values, kCount), on_gpu}) {
      const Options options{.variables = {{"v", each}}};
      EXPECT_EQ(bytes_in(pipeline.run(input, options)), bytes_in(wanted)) << "seed " << seed;
      EXPECT_EQ(bytes_in(pipeline.run_batch(parts, options)), bytes_in(wanted_of_parts))
          << "seed " << seed;
    }
    // A capture refuses any wait, so the host has not read them.
    Image output(wanted.front().format(), kCount, kGpu);
    stream.replay(stream.capture([&] {
      pipeline.run(input, output, {.stream = stream.get(), .variables = {{"v", on_gpu}}});
    }));
    EXPECT_EQ(bytes_in(output), bytes_in(wanted)) << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(GpuApi, GpuNumbersAtRandom, ::testing::ValuesIn(open_cases()));

TEST_F(GpuApi, AGraphSeesNewNumbersOnTheGpu) {
  const Image input = uploaded(host.view());
  NumbersThere<std::int32_t> level({0}, NumberType::i32);
  const Variables variables{{"v", NumberArray::gpu_list(level.numbers)}};
  const Prepared ready = Pipeline::parse("threshold $v").prepare(kFormat, {.variables = variables});
  Image output(ready.output_format(), kFrames, kGpu);
  const CallersStream stream;
  const Handle graph = stream.capture([&] { ready.run(input, output, {stream.get()}); });
  level.write({77});
  stream.replay(graph);
  EXPECT_EQ(downloaded(output), expected(Pipeline::parse("threshold 77")));
}

TEST_F(GpuApi, NumbersThatKeepChangingGiveWhatEachDoesWrittenIn) {
  const Image input = uploaded(host.view());
  for (const std::string step : {"rotate ", "resize scale="}) {
    const Pipeline pipeline = Pipeline::parse(step + "$v");
    for (int i = 1; i <= 14; ++i) {
      // The twelfth angle turns the canvas.
      const double value = step == "rotate " ? 7.5 * i : 0.07 * i;
      const Image result = pipeline.run(input, {.variables = {{"v", value}}});
      const Image wanted =
          pipeline.run(host.view(), {.device = Device::reference(), .variables = {{"v", value}}});
      EXPECT_EQ(result.format(), wanted.format()) << step << value;
      EXPECT_EQ(bytes_in(result), bytes_in(wanted)) << step << value;
    }
    EXPECT_TRUE(refuses(Category::pipeline, "must be a number", [&] {
      return pipeline.run(input, {.variables = {{"v", std::nan("")}}});
    }));
  }
}

TEST_F(GpuApi, NumbersOnTheGpuThatTheHostWouldRefuseHaveTheirStatedResults) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Image input = uploaded(host.view());
  const auto samples = [&](const char* text, const std::vector<float>& values) {
    const NumbersThere there(values, NumberType::f32);
    const Variable variable{"v", NumberArray::gpu_per_frame(there.numbers, kFrames)};
    return downloaded(Pipeline::parse(text).run(input, {.variables = {variable}}));
  };
  const auto all = [](int value, std::size_t count) { return std::vector<int>(count, value); };
  const std::size_t whole = kFrames * kFormat.frame_bytes();
  EXPECT_EQ(samples("threshold $v", {kNan, kInfinity, 1e30F}), all(0, whole));
  EXPECT_EQ(samples("rotate $v fill=9", {kNan, kInfinity, -kInfinity}), all(9, whole));
  EXPECT_EQ(samples("translate $v fill=9", {kNan, 0, 0, 3e38F, -1e9F, 0.5F}), all(9, whole));
  EXPECT_EQ(samples("affine $v fill=9", {0, 0, 0, 0, 0, 0, 1, 2, 0, 2, 4, 0, 1, 0, kNan, 0, 1, 0}),
            all(9, whole));
  EXPECT_EQ(samples("crop 4 at=$v", {-4, 0, 203, 0, kNan, kNan}), all(0, kFrames * 48));
  EXPECT_EQ(samples("translate $v border=replicate", std::vector<float>(6, kNan)),
            expected(Pipeline::parse("translate -999,-999 border=replicate")));
}

TEST_F(GpuApi, WrongNumbersOnTheHostAreRefusedByFrame) {
  const Image input = uploaded(host.view());
  const auto refused = [&](const char* text, const std::vector<double>& values) {
    const Options options{.variables = {{"v", NumberArray::per_frame(values, kFrames)}}};
    return refuses(Category::pipeline,
                   "frame 1: ", [&] { return Pipeline::parse(text).run(input, options); });
  };
  EXPECT_TRUE(refused("threshold $v", {1, std::nan(""), 3}));
  EXPECT_TRUE(refused("levels $v", {0, 9, 5, 5, 1, 2}));
  EXPECT_TRUE(refused("crop 4 at=$v", {0, 0, 200, 0, 1, 1}));
  EXPECT_TRUE(refused("crop 4 at=$v", {0, 0, 0.5, 0, 1, 1}));
  EXPECT_TRUE(refused("affine $v", {1, 0, 0, 0, 1, 0, 1, 2, 0, 2, 4, 0, 1, 0, 0, 0, 1, 0}));
  EXPECT_TRUE(refused("resize scale=$v | crop 9", {1, -1, 1}));
}

TEST_F(GpuApi, NumbersOnTheGpuThatAPlanMustKnowAreWaitedFor) {
  const Image input = uploaded(host.view());
  const NumbersThere<std::int64_t> size({5}, NumberType::i64);
  const Pipeline box = Pipeline::parse("gray | box $v");
  Options options{.variables = {{"v", NumberArray::gpu_list(size.numbers)}}};
  Image output = box.run(input, options);
  EXPECT_EQ(downloaded(output), expected(blur));
  const CallersStream stream;
  options.stream = stream.get();
  stream.replay(stream.capture([&] {
    EXPECT_TRUE(refuses(Category::unsupported, "the host must read $v",
                        [&] { box.run(input, output, options); }));
  }));
}

}  // namespace
}  // namespace pixfuse::test
