// Holds `scratch_bytes` and `max_memory` to what is really allocated.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>

#include "core/fail.hpp"
#include "faults/failing_allocator.hpp"
#include "pixfuse/pixfuse.hpp"
#include "support/random_cases.hpp"

namespace pixfuse::test {
namespace {

constexpr std::int64_t kMiB = 1 << 20;

Image black_frames(const Format& format, std::int64_t frames = 1) {
  Image image(format, frames);
  std::memset(image.view().data(), 0, frames * format.frame_bytes());
  return image;
}

Options on_cpu_within(std::int64_t max_memory, int threads = 0) {
  return {.device = Device::cpu(), .threads = threads, .max_memory = max_memory};
}

std::string repeated_step(const std::string& step, int times) {
  std::string text = step;
  for (int i = 1; i < times; ++i) text += " | " + step;
  return text;
}

/// Of a first call, which plans too.
std::int64_t peak_of_call(const Pipeline& pipeline, const Image& input, const Options& options) {
  Image output(pipeline.output_format(input.format(), options), input.frames());
  const PeakMemory peak;
  if (pipeline.measures()) {
    (void)pipeline.measure(input, options);
  } else {
    pipeline.run(input, output, options);
  }
  return peak.bytes();
}

/// The refusal must come before the memory is taken.
template <class Call>
void expect_refusal_within(std::int64_t max_memory, const Call& call) {
  const PeakMemory peak;
  try {
    call();
    ADD_FAILURE() << "it was not refused";
  } catch (const Error& error) {
    EXPECT_EQ(error.category(), Category::limit);
    EXPECT_THAT(error.what(), ::testing::HasSubstr("--max-memory"));
  }
  EXPECT_LE(peak.bytes(), max_memory);
}

/// It may not be less than the truth, nor so much more that a run is refused needlessly.
void expect_honest_scratch(const std::string& text, const Format& format, int threads) {
  const Options options = on_cpu_within(256 * kMiB, threads);
  const Pipeline pipeline = Pipeline::parse(text);
  std::int64_t stated = 0;
  try {
    const Explanation plan = pipeline.explain(format, options);
    if (plan.output.frame_bytes() > 16 * kMiB) return;
    stated = plan.scratch_bytes;
  } catch (const Error& error) {
    if (error.category() == Category::internal) throw;
    return;
  }
  const std::int64_t peak = peak_of_call(pipeline, black_frames(format), options);
  EXPECT_LE(peak, stated) << text.substr(0, 200) << " on " << to_string(format);
  if (threads == 1) {
    EXPECT_LE(stated, 8 * peak + 8 * kMiB) << text.substr(0, 200) << " on " << to_string(format);
  }
}

TEST(MaxMemory, ScratchBytesCoverAWideGaussianOfEveryType) {
  const std::vector<Kind> kinds{
      {1}, {1, Type::u16}, {2, Type::u16, ChannelOrder::rgb, true}, {1, Type::f32}};
  for (const Kind& kind : kinds)
    for (const char* text : {"gaussian 30", "gaussian 60"})
      expect_honest_scratch(text, kind.sized(7, 5), 1);
}

TEST(MaxMemory, ScratchBytesCoverEveryKindOfStage) {
  Random random(1);
  const std::vector<std::string> pipelines{"",
                                           "gray",
                                           "threshold 9",
                                           "invert",
                                           "levels 0,0.5 gamma=2",
                                           "rgb | planar",
                                           "box 3",
                                           "box 2001x301",
                                           "invert | box 9x301 border=wrap",
                                           "box 301x3 border=wrap",
                                           "gaussian 30",
                                           "gaussian 9 size=3001x3",
                                           "sharpen",
                                           "sobel",
                                           "subtract (box 3x201)",
                                           "convolve " + random_kernel(random, 5, 5, -3, 9),
                                           "convolve " + random_kernel(random, 9, 7, -30000, 30000),
                                           "convolve " + random_kernel(random, 33, 31, 0, 5),
                                           "median 3",
                                           "median 9",
                                           "median 27x5",
                                           "erode 301",
                                           "dilate 5 shape=disk",
                                           "dilate 31 shape=disk",
                                           "sauvola 101",
                                           "flip horizontal",
                                           "box 3 | flip vertical",
                                           "translate 5,5",
                                           "translate 5,5 border=wrap",
                                           "pad 40 border=mirror",
                                           "crop 1x1",
                                           "resize scale=0.3 filter=nearest",
                                           "resize 200x200 filter=nearest",
                                           "resize long=8",
                                           "resize 1x1 filter=lanczos",
                                           "resize 30x30 filter=area",
                                           "invert | resize scale=0.7 filter=cubic",
                                           "resize scale=2",
                                           "rotate 90",
                                           "invert | rotate 3",
                                           "threshold otsu",
                                           "histogram",
                                           "histogram range=1,200",
                                           "stats",
                                           "focus",
                                           "focus gradient grid=40x40",
                                           repeated_step("invert | box 3", 20)};
  const std::vector<std::pair<int, int>> shapes{
      {1, 30'000}, {3, 9'000}, {20, 2'000}, {170, 150}, {40'000, 1}};
  const std::vector<Kind> kinds{
      {1}, {3}, {2, Type::u16, ChannelOrder::rgb, true}, {1, Type::f32}, {1, Type::u16}};
  for (const std::string& pipeline : pipelines) {
    for (const auto& [width, height] : shapes) {
      expect_honest_scratch(pipeline, kinds[random() % kinds.size()].sized(width, height),
                            draw(random, 0, 1));
    }
    for (const Kind& kind : kinds) expect_honest_scratch(pipeline, kind.sized(7, 5), 1);
  }
}

TEST(MaxMemory, ScratchBytesCoverBranchesThatCross) {
  for (const Kind& kind : {Kind{1}, Kind{3, Type::u16}, Kind{1, Type::f32}}) {
    expect_honest_scratch(
        "name a | box 3x41 | name b | absdiff $a | erode 9 | add $b | name c | use a | "
        "gaussian 4 | absdiff $c",
        kind.sized(900, 300), 1);
  }
}

TEST(MaxMemory, ScratchBytesCoverRandomChains) {
  for (const int seed : chain_seeds(100)) {
    const Case test = random_case(seed);
    if (test.pipeline.find('$') != std::string::npos) continue;
    Format format = test.format;
    (seed % 2 == 0 ? format.width : format.height) *= 20;
    expect_honest_scratch(test.pipeline, format, seed % 3 == 0 ? 0 : 1);
  }
}

TEST(MaxMemory, ExplainingMakesNoTable) {
  const Pipeline pipeline = Pipeline::parse("resize long=256");
  const PeakMemory peak;
  const Explanation plan = pipeline.explain({1, 49'000'000}, {.device = Device::cpu()});
  EXPECT_GT(plan.scratch_bytes, 2 * 49'000'000 * 4);  // each sample has two weights of 32 bits
  EXPECT_LT(peak.bytes(), kMiB);
}

TEST(MaxMemory, EveryCallRefusesBeforeItAllocates) {
  const Options options = on_cpu_within(8 * kMiB);
  const std::vector<std::pair<std::string, Format>> cases{
      {"resize long=256", {1, 3'000'000}},
      {"resize long=256 filter=lanczos", {1'000'000, 2}},
      {repeated_step("gaussian 10000", 100), {8, 8}},
      {"median 1001x9", {40'000, 9, 3}},
      {"box 3 | flip vertical", {3'000, 3'000}}};
  for (const auto& [text, format] : cases) {
    SCOPED_TRACE(text.substr(0, 40));
    const Pipeline pipeline = Pipeline::parse(text);
    const Pipeline stats = pipeline.stats();
    const Image input = black_frames(format);
    const std::vector<ConstView> inputs{input, input};
    const auto refused = [&](const auto& call) { expect_refusal_within(8 * kMiB, call); };
    refused([&] { return pipeline.run(input, options); });
    refused([&] { return stats.measure(input, options); });
    refused([&] { return pipeline.prepare(format, options); });
    refused([&] { return pipeline.explain(format, options); });
    refused([&] { return pipeline.run_batch(inputs, options); });
    refused([&] { return stats.measure_batch(inputs, options); });
    refused([&] { FocusSweep({.pre = pipeline, .run = options}).add(input); });
    refused([&] {
      return pipeline.run(input, {.device = Device::reference(), .max_memory = 8 * kMiB});
    });
  }
  const Image tall = black_frames({1, 3'000'000});
  expect_refusal_within(8 * kMiB, [&] { return sharpness(tall, options); });
  expect_refusal_within(8 * kMiB, [&] {
    return Pipeline::parse("resize long=256")
        .explain(tall.format(), {.device = Device::cuda(), .max_memory = 8 * kMiB});
  });
  expect_refusal_within(8 * kMiB, [&] {
    return Pipeline::parse("focus grid=1024").explain({1024, 1024}, options);
  });
}

TEST(MaxMemory, ARunTakesFewerThreadsAndFramesBeforeItIsRefused) {
  const Pipeline pipeline = Pipeline::parse("median 15 | flip vertical");
  const Image frames = black_frames({800, 300}, 8);
  const std::int64_t least =
      pipeline.explain(frames.format(), on_cpu_within(kUnlimitedMemory, 1)).scratch_bytes;
  EXPECT_LE(peak_of_call(pipeline, frames, on_cpu_within(least)), least);
  expect_refusal_within(least / 2, [&] { return pipeline.run(frames, on_cpu_within(least / 2)); });
}

TEST(MaxMemory, OnlyTheRunningPassHoldsLargeBuffers) {
  const Pipeline pipeline = Pipeline::parse(repeated_step("box 20001x3", 60));
  const Image input = black_frames({64, 4, 4, Type::u16});
  EXPECT_LE(peak_of_call(pipeline, input, on_cpu_within(kUnlimitedMemory, 1)), 32 * kMiB);
}

TEST(MaxMemory, CoversThePlansOfRecentFormats) {
  const Pipeline pipeline = Pipeline::parse("resize long=256");
  const Image tallest = black_frames({1, 200'000});
  for (const std::int64_t limit : {4 * kMiB, 24 * kMiB}) {
    const PeakMemory peak;
    for (std::int64_t height = 199'980; height < 200'000; ++height)
      (void)pipeline.run(ConstView(tallest.view().data(), {1, height}), on_cpu_within(limit));
    EXPECT_LE(peak.bytes(), limit);
  }
}

TEST(MaxMemory, CoversAllTheGraphsOfABatch) {
  const Image pixels = black_frames({100, 1});
  std::vector<ConstView> inputs;
  for (int width = 1; width <= 100; ++width)
    inputs.emplace_back(pixels.view().data(), Format{width, 1});
  expect_refusal_within(20 * kMiB, [&] {
    return Pipeline::parse("gaussian 10000").run_batch(inputs, on_cpu_within(16 * kMiB));
  });
}

TEST(MaxMemory, CoversTheCopyOfAMisalignedView) {
  const Image bytes = black_frames({2001, 2000});
  const ConstView odd(bytes.view().data() + 1, {1000, 2000, 1, Type::u16});
  expect_refusal_within(kMiB, [&] { return Pipeline().stats().measure(odd, on_cpu_within(kMiB)); });
}

}  // namespace
}  // namespace pixfuse::test
