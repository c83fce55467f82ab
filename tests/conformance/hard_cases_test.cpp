// Sizes, layouts and uses at which image libraries are known to go wrong.
#include <cstdlib>
#include <future>
#include <latch>

#include "conformance/backends.hpp"
#include "core/fail.hpp"
#include "cuda/cuda.hpp"
#include "steps/parser.hpp"
#include "support/random_cases.hpp"

namespace pixfuse::test {
namespace {

using Index = std::int64_t;

/// Gray frames with the level `level(x, y, frame)`.
template <class Level>
Canvas painted(const Format& format, Index frames, Level level) {
  Canvas canvas(format, frames);
  const View view = canvas.view();
  for (Index frame = 0; frame < frames; ++frame) {
    for (Index y = 0; y < format.height; ++y) {
      std::byte* row = view.row(y, frame);
      for (Index x = 0; x < format.width; ++x) row[x] = static_cast<std::byte>(level(x, y, frame));
    }
  }
  return canvas;
}

Canvas flat(const Format& format, int level) {
  return painted(format, 1, [=](Index, Index, Index) { return level; });
}

/// Black, but for one pixel.
Canvas marked(const Format& format, Index x, Index y, std::uint8_t level) {
  Canvas canvas = flat(format, 0);
  canvas.view().row(y)[x] = std::byte{level};
  return canvas;
}

class HardCases : public OnEachBackend {
 protected:
  static Canvas result(const std::string& pipeline, const Canvas& input) {
    const Graph graph = lowered(pipeline, input.view().format());
    Canvas output(graph.output(), input.view().frames());
    GetParam().run(*GetParam().prepare(graph), input, &output);
    return output;
  }

  static std::vector<double> scores(const Canvas& input) {
    const Graph graph = lowered("focus gradient", input.view().format());
    return GetParam().run(*GetParam().prepare(graph), input, nullptr);
  }
};

TEST_P(HardCases, AFlatImageStaysFlatWhenResized) {
  const Canvas input = flat({1280, 960}, 77);
  for (const std::string filter :
       {"nearest", "floor", "linear", "cubic", "lanczos", "area", "linear antialias=false"}) {
    EXPECT_EQ(
        result("resize 300x225 filter=" + filter, input).difference_from(flat({300, 225}, 77)), "");
  }
}

TEST_P(HardCases, AFlatImageStaysFlatAtAnyRatio) {
  for (const std::string filter : {"linear", "cubic", "lanczos", "area"}) {
    for (const auto& [type, level] :
         {std::pair{Type::u8, 255.0}, {Type::u16, 65'534.0}, {Type::f32, double{0.7F}}}) {
      EXPECT_EQ(real_result_of(GetParam(), "resize 3x2 filter=" + filter, {60'001, 1, 1, type},
                               std::vector(60'001, level)),
                std::vector(6, level))
          << filter << ", " << to_string(type);
    }
  }
}

TEST_P(HardCases, AnIdentityWarpMovesNothing) {
  for (const Type type : {Type::u8, Type::u16, Type::f32}) {
    const Canvas input({67, 31, 4, type, ChannelOrder::rgb, true});
    input.fill_randomly(2);
    for (const char* pipeline :
         {"affine 1,0,0,0,1,0", "perspective 3,0,0,0,3,0,0,0,3", "rotate 360",
          "rotate 90 | rotate -90", "resize scale=1 filter=lanczos"}) {
      EXPECT_EQ(result(pipeline, input).difference_from(input), "") << pipeline;
    }
  }
}

TEST_P(HardCases, AWindowSumOutgrows31Bits) {
  const std::vector<double> white(std::size_t{210} * 205, 65'535);
  for (const char* pipeline : {"box 201", "box 301 border=shrink", "gaussian 25"}) {
    EXPECT_EQ(real_result_of(GetParam(), pipeline, {210, 205, 1, Type::u16}, white), white)
        << pipeline;
  }
  EXPECT_EQ(real_result_of(GetParam(), "box 301", {5, 2, 2, Type::u16, ChannelOrder::rgb, true},
                           std::vector(20, 65'535.0)),
            std::vector(20, 65'535.0));
}

TEST_P(HardCases, EveryPixelIsWrittenAndNothingElse) {
  for (const Format& format : {Format{1, 1}, {15, 9}, {33, 129}, {257, 67}, {1025, 131}}) {
    const Canvas input = flat(format, 200);
    for (const char* pipeline : {"", "box 5", "open 3", "translate 3,3 border=wrap"}) {
      EXPECT_EQ(result(pipeline, input).difference_from(input), "")
          << pipeline << ", on " << to_string(format);
    }
  }
}

TEST_P(HardCases, AnUnalignedViewEqualsItsPackedCopy) {
  for (const int channels : {1, 3}) {
    const Format format{17, 5, channels};
    const Canvas unaligned(format, 1, {.offset = channels, .row_gap = 67 - 17 * channels});
    unaligned.fill_randomly(3);
    const Canvas packed(format);
    copy(unaligned.view(), packed.view());
    for (const char* pipeline : {"gray", "gaussian 1", "erode 3", "resize scale=2 filter=floor"}) {
      EXPECT_EQ(result(pipeline, unaligned).difference_from(result(pipeline, packed)), "")
          << pipeline;
    }
    EXPECT_EQ(scores(unaligned), scores(packed));
  }
}

TEST_P(HardCases, AScoreOutgrows32Bits) {
  const Canvas board =
      painted({4096, 4096}, 1, [](Index x, Index y, Index) { return (x + y) % 2 * 255; });
  EXPECT_EQ(scores(board), std::vector{8'554'291'200.0});
}

TEST_P(HardCases, CoordinatesPass16Bits) {
  const Format wide{40'000, 2};
  EXPECT_EQ(result("translate 5,0", marked(wide, 39'000, 1, 99))
                .difference_from(marked(wide, 39'005, 1, 99)),
            "");
  EXPECT_EQ(result("affine 1,0,5,0,1,0", marked(wide, 39'000, 1, 99))
                .difference_from(marked(wide, 39'005, 1, 99)),
            "");
  // A shear is a true warp, which no back end can take for a shift.
  EXPECT_EQ(result("affine 1,5,0,0,1,0", marked(wide, 39'000, 1, 99))
                .difference_from(marked(wide, 39'005, 1, 99)),
            "");
  const Format tall{2, 70'000};
  EXPECT_EQ(result("translate 0,66000", marked(tall, 1, 3, 99))
                .difference_from(marked(tall, 1, 66'003, 99)),
            "");
}

TEST_P(HardCases, ANarrowImageIsVeryTall) {
  const Canvas input = flat({3, 600'000}, 9);
  EXPECT_EQ(result("box 3", input).difference_from(input), "");
}

TEST_P(HardCases, AnImageNeedsMoreRowsOfBlocksThanAGridHas) {
  const Format format{1, 9'000'000};
  ASSERT_GT(cuda::plan_launches(lowered("dilate 1x2", format)).at(0).blocks_down, 65'535);
  const Canvas ramp = painted(format, 1, [](Index, Index y, Index) { return y % 251; });
  const Canvas expected = painted(
      format, 1, [](Index, Index y, Index) { return y > 0 && y % 251 == 0 ? 250 : y % 251; });
  EXPECT_EQ(result("dilate 1x2", ramp).difference_from(expected), "");
}

TEST_P(HardCases, ABatchHasMoreFramesThanAGridHas) {
  constexpr Index kFrames = 66'000;
  const auto level = [](Index frame) { return frame % 251; };
  const Canvas input =
      painted({2, 1}, kFrames, [&](Index x, Index, Index frame) { return x * level(frame); });
  const Canvas expected =
      painted({2, 1}, kFrames, [&](Index, Index, Index frame) { return level(frame); });
  EXPECT_EQ(result("dilate 3x1", input).difference_from(expected), "");
  EXPECT_EQ(result("dilate 3x1 | translate 1,0 border=wrap", input).difference_from(expected), "");

  const std::vector<double> values = scores(input);
  for (Index frame = 0; frame < kFrames; ++frame) ASSERT_EQ(values[frame], level(frame)) << frame;
}

TEST_P(HardCases, ThreadsWithTheirOwnKernelsShareNoState) {
  constexpr int kThreads = 8;
  const Canvas input({150, 70, 3});
  input.fill_randomly(8);
  Random random(8);
  std::vector<std::string> pipelines;
  std::vector<std::future<std::vector<Canvas>>> together;
  std::latch start(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    pipelines.push_back("convolve " + random_kernel(random, 3 + i % 2, 3, -2, 9));
    together.push_back(std::async(std::launch::async, [&, pipeline = pipelines.back()] {
      start.arrive_and_wait();
      std::vector<Canvas> results;
      for (int turn = 0; turn < 4; ++turn) results.push_back(result(pipeline, input));
      return results;
    }));
  }
  for (const auto& results : together) results.wait();
  for (int i = 0; i < kThreads; ++i) {
    const Canvas alone = result(pipelines[i], input);
    for (const Canvas& each : together[i].get()) EXPECT_EQ(each.difference_from(alone), "") << i;
  }
}

TEST_P(HardCases, ThePixelCountOutgrows31Bits) {
  const char* slow = std::getenv("PIXFUSE_TEST_SLOW");
  if (slow == nullptr || std::string_view(slow) != "1") {
    GTEST_SKIP() << "takes several GiB; set PIXFUSE_TEST_SLOW=1 to run it";
  }
  constexpr Index kSide = 46'341;
  const Canvas image = marked({kSide, kSide}, kSide - 1, kSide - 1, 200);
  const Canvas mask = result("threshold 128", image);
  image.view().row(kSide - 1)[kSide - 1] = std::byte{255};
  EXPECT_EQ(mask.difference_from(image), "");
}

INSTANTIATE_TEST_SUITE_P(Each, HardCases, ::testing::ValuesIn(all_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
