// The public API, on host memory.
#include <array>
#include <future>
#include <numeric>

#include "support/backend.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Api : public ::testing::Test {
 protected:
  Api() { std::iota(bytes.begin(), bytes.end(), 0); }

  /// Until it is written, each byte holds its own index.
  View at(int index, const Format& format, const Placement& placement = {}) {
    return {&bytes.at(index), format, placement};
  }

  template <class Call>
  static ::testing::AssertionResult wrong(const char* words, Call call) {
    return refuses(Category::argument, words, call);
  }

  std::array<std::uint8_t, 256> bytes{};
  const Pipeline shift = Pipeline::parse("translate 1,0 fill=255");
  const Pipeline focus = Pipeline::parse("focus gradient");
};

TEST_F(Api, AViewFollowsItsPitches) {
  EXPECT_THAT(samples_of(at(0, {2, 2}, {.frames = 2}).frame(1)), ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(samples_of(at(10, {1, 2}, {.pitch = -7, .frames = 2})), ElementsAre(10, 3, 24, 17));
  const View odd = at(101, {2, 2}, {.pitch = -7, .frames = 2, .frame_pitch = -50});
  const Image result = shift.run(odd);
  EXPECT_THAT(samples_of(result), ElementsAre(255, 101, 255, 94, 255, 51, 255, 44));
}

TEST_F(Api, AnImpossibleViewIsRefused) {
  EXPECT_TRUE(wrong("null", [] { return ConstView(nullptr, {1, 1}); }));
  EXPECT_TRUE(wrong("at least 1x1", [&] { return at(0, {0, 1}); }));
  EXPECT_TRUE(wrong("1 to 4 channels", [&] { return at(0, {1, 1, 5}); }));
  EXPECT_TRUE(wrong("less than a row", [&] { return at(0, {2, 2, 3}, {.pitch = -5}); }));
  EXPECT_TRUE(wrong("beyond any address", [&] { return at(0, {2, 2}, {.pitch = INT64_MIN}); }));
  EXPECT_TRUE(wrong("at least 1 frame", [&] { return at(0, {2, 2}, {.frames = 0}); }));
  EXPECT_TRUE(wrong("not on 'auto'", [&] { return at(0, {2, 2}, {.device = Device()}); }));
  EXPECT_TRUE(wrong("no frame 1", [&] { return at(0, {2, 2}).frame(1); }));
}

TEST_F(Api, AnImageIsCopiedOnlyWhenAsked) {
  Image first({2, 1}, 2);
  copy(at(5, {2, 1}, {.frames = 2, .frame_pitch = 10}), first);
  const Image copied = first.to(Device::cpu());
  const std::byte* pixels = first.view().data();
  Image moved = std::move(first);
  EXPECT_EQ(moved.view().data(), pixels);
  *moved.view().data() = std::byte{0};
  EXPECT_THAT(samples_of(copied), ElementsAre(5, 6, 15, 16));
  // NOLINTNEXTLINE(bugprone-use-after-move): that mistake is what is tested
  EXPECT_TRUE(wrong("moved from", [&] { return first.view(); }));
}

TEST_F(Api, MismatchedViewsAreRefusedBeforeAnyWrite) {
  const auto before = bytes;
  const View input = at(0, {4, 4});
  EXPECT_TRUE(wrong("the output view is 4x3, 1 channel, u8, but the result is 4x4", [&] {
    shift.run(input, at(100, {4, 3}));
  }));
  EXPECT_TRUE(wrong("the output has 2", [&] { shift.run(input, at(100, {4, 4}, {.frames = 2})); }));
  EXPECT_TRUE(wrong("the output is on cuda:0", [&] {
    shift.run(input, at(100, {4, 4}, {.device = Device::cuda()}));
  }));
  EXPECT_TRUE(wrong("but the run is on cpu", [&] {
    return shift.run(at(0, {4, 4}, {.device = Device::cuda()}), {.device = Device::cpu()});
  }));
  EXPECT_TRUE(wrong("4x4, 2 channels", [&] { copy(input, at(100, {4, 4, 2})); }));
  EXPECT_TRUE(wrong("threads", [&] { return shift.run(input, {.threads = -1}); }));
  EXPECT_EQ(bytes, before);
}

TEST_F(Api, ViewsMayTouchButNotOverlap) {
  const auto run = [&](int output, const Placement& placement) {
    return [=, this] { shift.run(at(64, {4, 4}, placement), at(output, {4, 4}, placement)); };
  };
  EXPECT_TRUE(wrong("input and output overlap", run(64, {})));
  EXPECT_TRUE(wrong("input and output overlap", run(79, {})));
  EXPECT_TRUE(wrong("input and output overlap", run(67, {.pitch = 8})));
  EXPECT_TRUE(wrong("input and output overlap", run(40, {.pitch = -8})));
  EXPECT_TRUE(wrong("frames overlap", run(200, {.frames = 2, .frame_pitch = 15})));
  EXPECT_NO_THROW(run(80, {})());
  EXPECT_NO_THROW(run(68, {.pitch = 8})());
  EXPECT_NO_THROW(run(80, {.frames = 2, .frame_pitch = 32})());
  EXPECT_NO_THROW(run(200, {.pitch = 8, .frames = 2, .frame_pitch = 4})());
}

TEST_F(Api, NoOverlapGoesUnnoticed) {
  Random random(4);
  int overlaps = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const Format format{draw(random, 1, 3), draw(random, 1, 3)};
    const int frames = draw(random, 1, 3);
    const auto any_view = [&] {
      return at(draw(random, 110, 130), format,
                {pick<int>(random, {-8, -4, 3, 4, 6, 8}), frames, 2 * draw(random, -12, 12)});
    };
    const View from = any_view();
    const View to = any_view();
    std::array<bool, 256> taken{};
    for (const int index : samples_of(from)) taken[index] = true;
    bool overlap = false;
    for (const int index : samples_of(to)) overlap |= std::exchange(taken[index], true);
    if (!overlap) continue;
    ++overlaps;
    ASSERT_TRUE(wrong("overlap", [&] { copy(from, to); })) << "trial " << trial;
  }
  EXPECT_GT(overlaps, 1000);
}

TEST_F(Api, APreparedRunOutlivesItsPipelineAndKeepsToItsResultsFormat) {
  const Prepared ready = Pipeline::parse("resize 1x1 filter=nearest").prepare({3, 1});
  EXPECT_EQ(ready.device(), Device::cpu());
  EXPECT_EQ(ready.output_format(), (Format{1, 1}));
  const View result = at(100, {1, 1}, {.frames = 3});
  ready.run(at(0, {3, 1}, {.frames = 3}), result);
  EXPECT_THAT(samples_of(result), ElementsAre(1, 4, 7));
  ready.run(at(0, {5, 1}), result.frame(0));
  EXPECT_THAT(samples_of(result), ElementsAre(2, 4, 7));
  EXPECT_TRUE(wrong("prepared for 3x1", [&] { ready.run(at(0, {3, 1, 2}), result.frame(0)); }));
  const Prepared third = Pipeline::parse("resize scale=0.34").prepare({3, 1});
  EXPECT_TRUE(wrong("prepared for 3x1", [&] { third.run(at(0, {6, 1}), result.frame(0)); }));
}

TEST_F(Api, ManyThreadsRunOnePipelineOnManyFormats) {
  std::vector<std::future<void>> threads;
  for (int seed = 0; seed < 8; ++seed) {
    threads.push_back(std::async(std::launch::async, [&, seed] {
      Random random(seed);
      for (int turn = 0; turn < 200; ++turn) {
        const int width = draw(random, 1, 40);
        ASSERT_EQ(focus.measure(at(0, {width, 1})).at("score"), width - 1);
      }
    }));
  }
  for (auto& thread : threads) thread.get();
}

TEST_F(Api, MeasurementsComeFrameByFrame) {
  bytes[3] = 50;
  const View frames = at(0, {2, 1}, {.frames = 2});
  const Measurements result = focus.measure(frames);
  EXPECT_THAT(result.names, ElementsAre("score"));
  EXPECT_THAT(result.values, ElementsAre(1, 48));
  EXPECT_EQ(result.at("score", 1), 48);
  EXPECT_TRUE(wrong("'mean'", [&] { return result.at("mean"); }));
  EXPECT_TRUE(wrong("frame 2", [&] { return result.at("score", 2); }));

  const Prepared ready = focus.prepare({2, 1});
  std::array<double, 2> values{-1, -1};
  ready.measure(frames, values);
  EXPECT_THAT(values, ElementsAre(1, 48));
  EXPECT_TRUE(wrong("the span holds 2", [&] { ready.measure(frames.frame(0), values); }));
  EXPECT_TRUE(wrong("use measure()", [&] { return focus.run(frames); }));
  EXPECT_TRUE(wrong("use run()", [&] { return shift.measure(frames); }));
}

TEST_F(Api, ResizeComputesItsSides) {
  const auto size = [](const std::string& how, const Format& input) {
    const Format output = Pipeline::parse("resize filter=floor " + how).output_format(input);
    return concat(output.width, 'x', output.height);
  };
  EXPECT_EQ(size("scale=0.29", {50, 1}), "15x1");
  EXPECT_EQ(size("width=5", {10, 3}), "5x2");
  EXPECT_EQ(size("height=5", {3, 10}), "2x5");
  EXPECT_EQ(size("width=5 height=7", {3, 10}), "5x7");
  EXPECT_EQ(size("long=5", {3, 10}), "2x5");
  EXPECT_EQ(size("short=2", {3, 10}), "2x6");
  EXPECT_EQ(size("8 fit=inside", {3, 10}), "2x8");
  EXPECT_EQ(size("20x9 fit=inside", {100, 1}), "20x1");
  EXPECT_EQ(size("80 fit=inside enlarge=false", {3, 10}), "3x10");
  EXPECT_EQ(size("long=80 enlarge=false", {3, 10}), "3x10");
  EXPECT_EQ(size("80x7 fit=pad", {3, 10}), "80x7");
  EXPECT_EQ(size("width=80 height=7 fit=cover", {3, 10}), "80x7");
}

TEST_F(Api, ImagesThatMakeNoInputAreRefusedByName) {
  EXPECT_TRUE(refuses(Category::unsupported, "f16 is only an output", [&] {
    return shift.run(at(0, {2, 2, 1, Type::f16}));
  }));
  EXPECT_TRUE(wrong("needs another channel",
                    [&] { return at(0, {.width = 2, .height = 2, .alpha = true}); }));
}

TEST_F(Api, SamplesNeedNoAlignment) {
  const Format format{2, 2, 1, Type::u16};
  const View output = at(101, format, {.pitch = 5, .frames = 2, .frame_pitch = 13});
  const Options options{.variables = {{"other", at(51, format)}}};
  Pipeline::parse("add $other").run(at(1, format, {.pitch = 7, .frames = 2}), output, options);
  EXPECT_THAT(samples_of(output),
              ElementsAre(52, 54, 56, 58, 63, 65, 67, 69, 66, 68, 70, 72, 77, 79, 81, 83));
  EXPECT_EQ(bytes[105], 105);
}

TEST_F(Api, AMeasurementMayStoreItsImage) {
  const Pipeline pipeline = Pipeline::parse("invert | stats");
  const View input = at(0, {2, 1}, {.frames = 2});
  const View output = at(100, {2, 1}, {.frames = 2});
  const Measurements result = pipeline.measure(input, output);
  EXPECT_THAT(samples_of(output), ElementsAre(255, 254, 253, 252));
  EXPECT_THAT(result.names, ElementsAre("min[0]", "max[0]", "mean[0]", "deviation[0]"));
  EXPECT_THAT(result.values, ElementsAre(254, 255, 254.5, 0.5, 252, 253, 252.5, 0.5));

  std::vector<double> values(8);
  const View other = at(200, {2, 1}, {.frames = 2});
  const Prepared ready = pipeline.prepare({2, 1}, {.store_measured = true});
  ready.measure(input, other, values);
  EXPECT_EQ(values, result.values);
  EXPECT_EQ(samples_of(other), samples_of(output));
  EXPECT_TRUE(wrong("needs an output too", [&] { ready.measure(input, values); }));
  EXPECT_TRUE(wrong("prepare it with store_measured", [&] {
    pipeline.prepare({2, 1}).measure(input, other, values);
  }));
}

TEST_F(Api, LimitsHoldForImagesBetweenStepsToo) {
  const Pipeline there_and_back =
      Pipeline::parse("resize scale=10 filter=floor | resize 1x1 filter=floor");
  const auto run = [&](std::int64_t most) {
    return there_and_back.run(at(0, {2, 2}), {.max_pixels = most}).format();
  };
  EXPECT_EQ(run(400), (Format{1, 1}));
  EXPECT_TRUE(refuses(Category::limit, "--max-pixels", [&] { return run(399); }));
  EXPECT_TRUE(refuses(Category::limit, "100000000 pixels a side", [&] {
    return there_and_back.output_format({10'000'001, 1});
  }));
  for (const char* text : {"resize 30x1", "add (pad 30 | crop 1x30)"}) {
    EXPECT_TRUE(refuses(Category::limit, "--max-pixels", [&] {
      return Pipeline::parse(text).output_format({1, 30}, {.max_pixels = 899});
    }));
  }
  EXPECT_TRUE(refuses(Category::limit, "do not fit", [] { return Image({9, 9}, INT64_MAX); }));
}

TEST_F(Api, DeviceNamesReadBack) {
  for (const char* name : {"auto", "cpu", "cuda:0", "cuda:12", "reference"}) {
    EXPECT_EQ(to_string(Device::parse(name)), name);
  }
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_TRUE(wrong("unknown device", [&] { return Device::parse(name); })) << name;
  }
}

TEST_F(Api, AMissingGpuIsExplainedAndNeverReplaced) {
  const std::string obstacle = gpu_obstacle();
  if (!obstacle.starts_with("no GPU")) GTEST_SKIP() << "this machine has a GPU";
  EXPECT_THAT(obstacle, HasSubstr("NVIDIA driver"));
  EXPECT_TRUE(refuses(Category::device, obstacle, [&] {
    return shift.run(at(0, {2, 2}), {.device = Device::cuda()});
  }));
  EXPECT_TRUE(refuses(Category::device, obstacle, [] { return Image({2, 2}, 1, Device::cuda()); }));
}

}  // namespace
}  // namespace pixfuse::test
