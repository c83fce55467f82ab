// The choices that only the CPU executor makes, on both sides of each.
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "core/fail.hpp"
#include "cpu/child_process.hpp"
#include "cpu/cpu.hpp"
#include "cpu/stages/windows/fourier.hpp"
#include "support/harness.hpp"
#include "support/random_cases.hpp"

namespace pixfuse::test {
namespace {

Graph lower(const std::string& pipeline, const Format& format = {3840, 2160, 3}) {
  return lowered(pipeline, format);
}

class Arithmetic : public OnEachBackend {
 protected:
  /// The canvas has black and white patches, but only a flat frame fills a large window.
  static void check(const std::string& pipeline, const Format& format = {150, 12, 2}) {
    for (const std::string before : {"", "threshold 0 | ", "threshold 128 | "}) {
      EXPECT_TRUE(conforms(GetParam(), {before + pipeline, format}));
    }
  }
};

TEST_P(Arithmetic, BoxesAtTheLimitOfEachWidthOfSum) {
  for (const char* size : {"16", "256x1", "1x256", "257x1", "1x257", "258x1", "1x258"}) {
    check(concat("box ", size));
    check(concat("box ", size, " border=shrink"));
  }
  for (const char* size : {"2899", "2900", "4105"}) check(concat("box ", size), {9, 4, 1});
  EXPECT_EQ(result_of(GetParam(), "box 4105 border=shrink", {3, 2}, {0, 10, 20, 30, 40, 55}),
            std::vector<double>(6, 26));
}

TEST_P(Arithmetic, TheLargestWindowsLeaveAFlatImageFlat) {
  const std::vector<int> white(6, 255);
  for (const char* pipeline :
       {"box 65535", "box 65535 border=wrap", "erode 65535 border=mirror", "gaussian size=65535",
        "close 65534", "median 1023", "erode 1023 shape=disk"}) {
    EXPECT_EQ(result_of(GetParam(), pipeline, {3, 2}, white), std::vector<double>(6, 255))
        << pipeline;
  }
}

TEST_P(Arithmetic, EveryShapeOfLadder) {
  for (const int width : {7, 8, 9, 31, 32, 47, 63, 127, 128, 129, 511, 512}) {
    check(concat("box ", width, "x1 | dilate ", width, "x1"), {140, 2, 3});
  }
}

TEST_P(Arithmetic, RunningSumsOfEveryPixelSize) {
  for (int channels = 1; channels <= 4; ++channels) {
    for (const char* box : {"box 7x2", "box 8x2", "box 9x30 border=constant fill=9", "box 600x1"})
      check(box, {151, 3, channels});
  }
}

TEST_P(Arithmetic, WindowsAreCutIntoStretchesOnlyIfEachSuitsAKernel) {
  for (const int width : {63, 191, 192, 193}) {
    for (const char* border : {"mirror", "wrap", "constant fill=1"}) {
      for (const char* window : {"median 3", "median 70x1", "erode 5 shape=disk", "gaussian 1"}) {
        EXPECT_TRUE(
            conforms(GetParam(), {concat(window, " border=", border), {width, 4, 1, Type::f32}}));
      }
    }
    EXPECT_TRUE(conforms(GetParam(), {"focus vollath grid=5x2", {width, 4}}));
  }
}

TEST_P(Arithmetic, DenseWindowsMakeTwoRowsAtOnceInChunks) {
  const char* const two_groups =
      "convolve 60,0,61,-9,1,2/0,0,0,62,0,1/63,-64,0,0,3,0/0,1,1,0,0,30 divisor=200";
  for (const Type type : {Type::u8, Type::u16, Type::f32}) {
    for (const int height : {1, 2, 5}) {
      for (const char* window : {"laplacian", two_groups, "absdiff (convolve 1,-2/3,700)"})
        EXPECT_TRUE(conforms(GetParam(), {window, {577, height, 1, type}}));
    }
  }
}

TEST_P(Arithmetic, SmallWindowsOfFloatsAreWeighedWhereTheyLie) {
  Random random(5);
  for (const auto& [width, height] : {std::pair{5, 5}, {25, 1}, {1, 25}, {13, 2}, {2, 13}}) {
    const std::string window = "convolve " + random_kernel(random, width, height, -4, 12);
    for (const char* border : {" border=mirror", " border=wrap", " border=constant fill=1"}) {
      EXPECT_TRUE(conforms(GetParam(), {window + border, {200, 7, 2, Type::f32}}));
    }
  }
}

TEST_P(Arithmetic, MediansOfFiveByFiveGoInParts) {
  for (const Type type : {Type::u8, Type::u16, Type::f32}) {
    for (int channels = 1; channels <= 4; ++channels) {
      // Between the ends of 64 pixels, these leave one sample more than a part, and several parts.
      for (const int width : {128 + 1024 / channels + 1, 2200}) {
        EXPECT_TRUE(conforms(GetParam(), {"median 5", {width, 5, channels, type}}));
      }
    }
    EXPECT_TRUE(conforms(GetParam(), {"median 25x1", {200, 2, 1, type}}));
  }
}

TEST_P(Arithmetic, BundlesGoAlongInPieces) {
  for (const Type type : {Type::u8, Type::u16, Type::f32}) {
    for (const int channels : {1, 3, 4}) {
      for (const char* size : {"7x17", "103x17 filter=lanczos", "259x3", "1900x17 filter=cubic"}) {
        EXPECT_TRUE(conforms(GetParam(), {concat("resize ", size), {771, 17, channels, type}}));
      }
    }
  }
}

TEST_P(Arithmetic, TheMomentsOfAWhiteRowFitTheirLanes) {
  for (const Type type : {Type::u8, Type::u16}) {
    EXPECT_TRUE(conforms(GetParam(), {"add 65535 | stats", {140'001, 1, 1, type}}));
    EXPECT_TRUE(conforms(GetParam(), {"add 65535 | gray | stats", {333, 1, 3, type}}));
  }
}

TEST_P(Arithmetic, RanksFarLargerThanTheImage) {
  for (const char* border : {"mirror", "symmetric", "replicate", "wrap", "constant fill=90"}) {
    check(concat("erode 40x30 border=", border), {7, 5, 2});
  }
}

TEST_P(Arithmetic, DenseTapsAtTheLimitOfEachKindOfPair) {
  for (const char* kernel : {
           "64,64,-64,-64 divisor=129 offset=100",  // one group of byte pairs, nearly full
           "64,64/64,63/2,0 divisor=256",           // its sums fit 16 bits, but not with the bias
           "65,64/-1,0",
           "-64,-64/-64,-1 divisor=1 offset=30000",
           "32767,32767/32767,-32767",
           "32768,-32768/1,99999",
           "4000000,4000000/421503,-1 divisor=8421505",  // either side of 32 bits
           "4000000,4000000/400003,-1 divisor=8421505",
       }) {
    check(concat("convolve ", kernel));
  }
  Random random(3);
  for (const int side : {5, 9, 21}) {
    check("convolve " + random_kernel(random, side, side, -4, 12), {80, 6, 1});
    check("convolve " + random_kernel(random, side, side, 0, 30), {80, 6, 1});
  }
}

TEST_P(Arithmetic, SeparableTapsAtTheLimitOfEachWidthOfSum) {
  for (const char* kernel : {"1,2/256,512", "1,2/257,514", "1,70000/2,140000", "1,1/300,300",
                             "1,9999/9999,99980001", "1,0,2/0,0,0/3,0,6 offset=-200 divisor=2"}) {
    check(concat("convolve ", kernel, " border=constant fill=255"));
  }
}

TEST_P(Arithmetic, SumsOf16BitSamplesAtTheLimitOfEachKindOfNumber) {
  const char* const too_wide_for_doubles =
      "convolve "
      "999999999,999999999,999999999/999999999,999999999,999999999/999999999,999999999,999999998";
  for (const char* window : {"box 181", "box 182 border=shrink", "box 600x2", "gaussian 2",
                             "convolve 1,1/40000,40000", "convolve 16000,-16000/16000,1",
                             "convolve 17000,-16000/16000,1", "convolve 900000000,-7/3,800000000",
                             too_wide_for_doubles, "sobel", "sauvola 1x2", "sauvola 1451"}) {
    for (const std::string before : {"", "add 65535 | "}) {
      EXPECT_TRUE(conforms(GetParam(), {before + window, {70, 5, 2, Type::u16}}));
    }
  }
  for (const char* window : {"sauvola 257", "sauvola 259"}) check(window, {70, 5});
}

TEST_P(Arithmetic, ExtremesOfTallWindowsGoInBlocks) {
  for (const Type type : {Type::u8, Type::u16, Type::f32}) {
    for (const char* window : {"erode 2x9", "erode 2x10", "dilate 1x23 border=mirror",
                               "erode 1x12 border=wrap", "dilate 3x70 border=constant fill=1"}) {
      EXPECT_TRUE(conforms(GetParam(), {window, {66, 50, 1, type}}));
    }
  }
}

TEST_P(Arithmetic, DisksFarLargerThanTheImage) {
  for (const char* border : {"mirror", "symmetric", "replicate", "wrap", "constant fill=90"}) {
    check(concat("dilate 31 shape=disk border=", border), {20, 3, 2});
    check(concat("erode 31 shape=disk border=", border), {3, 20, 2});
  }
}

TEST_P(Arithmetic, MediansOnBothSidesOfEachMethod) {
  const auto check_median = [](const char* size, const Format& format) {
    for (const char* border : {"replicate", "wrap", "constant fill=1"}) {
      EXPECT_TRUE(conforms(GetParam(), {.pipeline = concat("median ", size, " border=", border),
                                        .format = format,
                                        .oddities = Oddities::some}));
    }
  };
  for (const char* size : {"3", "5", "4", "9", "10x9", "1x90", "90x1"})
    check_median(size, {130, 6, 2});
  for (const char* size : {"255x257", "256"}) check_median(size, {4, 3});
  for (const char* size : {"3", "5", "15", "16"}) check_median(size, {70, 5, 2, Type::u16});
  for (const char* size : {"3", "5", "9", "10x9", "26"}) check_median(size, {20, 4, 2, Type::f32});
}

TEST_P(Arithmetic, HalvesOfFloatsAtBothEndsOfTheirRange) {
  // The second makes sums that overflow, and the third halves that are rounded.
  for (const char* before :
       {"", "multiply 3e38 | ", "subtract 0.5 | multiply 1e-30 | multiply 1e-13 | "}) {
    for (const int channels : {1, 2, 3, 4}) {
      for (const int width : {6, 150}) {
        EXPECT_TRUE(
            conforms(GetParam(), {.pipeline = concat(before, "resize scale=0.5 filter=area"),
                                  .format = {width, 18, channels, Type::f32},
                                  .oddities = Oddities::some}));
      }
    }
  }
}

TEST_P(Arithmetic, ResamplingOfShortsBetweenBlackAndWhite) {
  for (const char* size : {"7x3", "61x17", "333x50"}) {
    for (const int channels : {1, 3, 4}) {
      EXPECT_TRUE(conforms(
          GetParam(), {concat("threshold 128 | convert u16 | resize ", size, " filter=lanczos"),
                       {150, 20, channels}}));
    }
  }
}

TEST_P(Arithmetic, SmallWindowsOfEverySideAndPixelSize) {
  Random random(19);
  for (const int side : {3, 5, 7, 9}) {
    const std::string kernel = random_kernel(random, side, side, -3, 9);
    for (const std::string& window :
         {concat("box ", side), concat("gaussian size=", side), concat("gaussian 0.9 size=", side),
          concat("erode ", side), concat("dilate ", side), concat("erode ", side, " shape=disk"),
          concat("dilate ", side, " shape=disk"), concat("convolve ", kernel),
          std::string("median 3")}) {
      for (const Type type : {Type::u8, Type::u16, Type::f32}) {
        constexpr std::array kBorders{"mirror", "replicate", "wrap", "constant fill=1"};
        const Format format{draw(random, 17, 260), draw(random, 1, 12), draw(random, 1, 4), type};
        EXPECT_TRUE(conforms(GetParam(),
                             {.pipeline = concat(window, " border=", kBorders[draw(random, 0, 3)]),
                              .format = format,
                              .seed = random(),
                              .oddities = Oddities::some}));
      }
    }
  }
}

TEST_P(Arithmetic, SmallMeansOfTheGreatestSamples) {
  for (const char* type : {"u8", "u16"}) {
    for (const char* window :
         {"box 3", "box 9", "gaussian size=5", "gaussian size=7", "gaussian 1"})
      check(concat("convert ", type, " | ", window), {200, 12});
  }
}

TEST_P(Arithmetic, HalvingOfOneAxisAndOfBoth) {
  for (const char* size : {"67x5", "67x10", "67x3", "134x5"}) {
    for (const Type type : {Type::u8, Type::u16, Type::f32}) {
      for (int channels = 1; channels <= 4; ++channels) {
        EXPECT_TRUE(conforms(GetParam(), {.pipeline = concat("resize ", size, " filter=area"),
                                          .format = {134, 10, channels, type},
                                          .oddities = Oddities::some}));
      }
    }
  }
}

TEST_P(Arithmetic, WarpsEndWithinAVector) {
  for (const int width : {128, 131, 144}) {
    for (const Type type : {Type::u8, Type::u16, Type::f32}) {
      for (int channels = 1; channels <= 4; ++channels) {
        EXPECT_TRUE(conforms(GetParam(), {.pipeline = "rotate 2 | translate 0.5,0",
                                          .format = {width, 9, channels, type},
                                          .oddities = Oddities::some}));
      }
    }
  }
}

TEST_P(Arithmetic, TallWindowsOfFloatsGiveTwoRowsAtOnce) {
  for (const int height : {1, 2, 7, 30}) {
    for (const char* window : {"box 3x11", "box 2x12 border=wrap", "gaussian 2", "sauvola 13"})
      EXPECT_TRUE(conforms(GetParam(), {window, {70, height, 1, Type::f32}}));
  }
}

TEST_P(Arithmetic, ResamplingUprightAndInBundles) {
  Random random(20);
  for (const char* filter : {"linear", "cubic", "area", "lanczos", "cubic antialias=false"}) {
    for (const int width : {9, 40, 111, 149, 290, 301, 700}) {
      for (const Type type : {Type::u8, Type::u16, Type::f32}) {
        EXPECT_TRUE(conforms(
            GetParam(),
            {.pipeline = concat("resize ", width, "x", draw(random, 2, 12), " filter=", filter),
             .format = {300, draw(random, 1, 9), draw(random, 1, 4), type},
             .seed = random(),
             .oddities = Oddities::some}));
      }
    }
  }
}

TEST_P(Arithmetic, EveryShuffleOfChannels) {
  Random random(21);
  for (int trial = 0; trial < 60; ++trial) {
    const Format format{draw(random, 17, 200), 2, draw(random, 2, 4),
                        static_cast<Type>(draw(random, 0, 2))};
    std::string picks = concat(draw(random, 0, format.channels - 1));
    for (int c = draw(random, 0, 3); c > 0; --c)
      picks += concat(",", draw(random, 0, format.channels - 1));
    EXPECT_TRUE(conforms(GetParam(), {"channels " + picks, format}));
  }
}

TEST_P(Arithmetic, ThresholdsOfShortsAtTheEndsOfTheirRange) {
  for (const char* level : {"0", "0.5", "32767.5", "32768", "65535"}) {
    for (const char* invert : {"false", "true"})
      check(concat("convert u16 | threshold ", level, " invert=", invert), {131, 3, 3});
  }
}

TEST_P(Arithmetic, TwoImagesOfEachTypeInRegisters) {
  // Among its floats are many of -1 and 0.
  const std::string other = " (flip horizontal | expr \"floor(v * 3) - 1\") scale=0.7";
  for (const char* step : {"add", "subtract", "absdiff", "multiply", "divide"}) {
    for (const Type type : {Type::u8, Type::u16, Type::f32}) {
      EXPECT_TRUE(conforms(
          GetParam(),
          {.pipeline = step + other, .format = {131, 3, 3, type}, .oddities = Oddities::some}));
    }
  }
}

TEST_P(Arithmetic, LargeKernelsStayExactThroughFourierTransforms) {
  Random random(5);
  const std::string small_taps =
      "convolve " + random_kernel(random, 37, 30, -90, 99) + " divisor=3 offset=99";
  const std::string large_taps = "convolve " + random_kernel(random, 25, 41, 0, 20'000);
  const auto is_transformed = [](const std::string& pipeline, const Format& format) {
    return cpu::fourier_plan(std::get<Linear>(lower(pipeline, format)[1].primitive), format)
        .has_value();
  };
  for (const Case& test : {Case{small_taps + " border=wrap", {84, 70, 2}},
                           Case{large_taps, {70, 100, 1, Type::u16}}}) {
    ASSERT_TRUE(is_transformed(test.pipeline, test.format));
    EXPECT_TRUE(conforms(GetParam(), test));
    // On a branch, the tiles read far ahead of the other one.
    EXPECT_TRUE(conforms(
        GetParam(),
        {"invert | absdiff (" + test.pipeline.substr(0, test.pipeline.find(" border")) + ")",
         test.format}));
  }
  EXPECT_FALSE(is_transformed("convolve " + random_kernel(random, 25, 41, 0, 5'000'000),
                              {70, 100, 1, Type::u16}));
}

TEST_P(Arithmetic, QuarterTurnsOfEveryPixelSize) {
  for (const Type type : {Type::u8, Type::u16, Type::f32}) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const char* turn :
           {"rotate 90", "rotate 270 | flip vertical | crop 270x70", "affine 0,1,1,1,0,0"}) {
        EXPECT_TRUE(conforms(GetParam(), {turn, {135, 280, channels, type}}));
      }
    }
  }
}

TEST_P(Arithmetic, ResamplingOverflowsToInfinity) {
  constexpr double kHuge = std::numeric_limits<float>::max();
  const auto result = real_result_of(GetParam(), "resize 8x1 filter=cubic", {4, 1, 1, Type::f32},
                                     {0, kHuge, kHuge, 0});
  EXPECT_EQ(result.at(3), std::numeric_limits<double>::infinity());
}

/// Tables and trials are made only for images that repay them.
TEST_P(Arithmetic, ShortcutsForLargeImages) {
  EXPECT_TRUE(conforms(GetParam(), {"levels 9,60000 gamma=2.2", {300, 220, 1, Type::u16}}));
  EXPECT_TRUE(conforms(GetParam(), {"convert u8", {1500, 1400, 1, Type::u16}}));
  for (const char* pipeline : {"invert", "add 7,80,9", "absdiff $like", "count", "histogram"}) {
    EXPECT_TRUE(conforms(GetParam(), {pipeline, {23'001, 2, 3}}));
  }
  EXPECT_TRUE(conforms(GetParam(), {"threshold 0 | count", {20'000, 1}}));
  for (const char* pipeline : {"convert u16", "convert u16 bits=10", "levels 9,200 gamma=0.4"}) {
    EXPECT_TRUE(conforms(GetParam(), {pipeline, {100, 90, 3}}));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Arithmetic, ::testing::ValuesIn(cpu_backends()),
                         ::testing::PrintToStringParamName());

TEST(Passes, EndOnlyWhereAStripWouldReadFarOrRepeatMuch) {
  const auto passes = [](const char* pipeline) { return cpu::explain(lower(pipeline)).kernels; };
  EXPECT_EQ(passes("translate 9,9 | gray | gaussian 2 | threshold 128 | open 3 | focus gradient"),
            1);
  EXPECT_EQ(passes("gray | box 1001 | dilate 5"), 1);
  EXPECT_EQ(passes("dilate 5 | box 1001"), 2);
  EXPECT_EQ(passes("dilate 5 | box 3 border=wrap | flip vertical"), 3);
  EXPECT_EQ(passes("gray | rotate 30 | box 3"), 2);
  EXPECT_EQ(passes("threshold otsu"), 2);
}

TEST(Passes, BranchesAndGeometryAreFusedToo) {
  for (const char* pipeline :
       {"gaussian 2 | sharpen | sharpen", "gray | adaptive 15", "gray | sobel | stats",
        "gray | divide (close 31) scale=255 | sauvola 31",
        "resize short=256 | crop 224 | normalize imagenet | planar",
        "gaussian 1 | flip horizontal | resize scale=0.3 | pad 4", "absdiff (flip vertical)"}) {
    EXPECT_EQ(cpu::explain(lower(pipeline)).kernels, 1) << pipeline;
  }
}

TEST(Passes, BranchesThatDriftApartMeetAgain) {
  for (const int threads : {1, 3}) {
    const Backend backend = cpu_backend(cpu::supported_kernels().front(), threads);
    for (const char* pipeline :
         {"box 3 | absdiff (erode 1x30 | box 2x9 | sharpen 2)",
          "box 3 | absdiff (convolve 1/0/0/0/0/0/0) | crop 20x30 at=130,25",
          "box 3 | absdiff (flip vertical | box 3)",
          "invert | sauvola 9 border=wrap | resize 70x13 filter=nearest",
          "median 3 | sobel | resize 40x200 filter=lanczos | focus laplacian grid=3x7"}) {
      const bool measures = !lower(pipeline).stores();
      EXPECT_TRUE(conforms(
          backend, {.pipeline = pipeline, .format = {150, 60}, .stores_measured = measures}));
    }
  }
}

TEST(Passes, ABatchGoesThroughSeveralInParts) {
  const Backend backend = cpu_backend(cpu::supported_kernels().front(), 3);
  const std::string pipeline =
      "box 3 | flip vertical | resize scale=2 filter=floor | erode 2 | flip vertical | threshold "
      "otsu";
  EXPECT_TRUE(conforms(backend, {pipeline, {40, 20, 2}, 11, {1, 2, 3}, {3, 2, 1}}));
  EXPECT_TRUE(conforms(backend, {pipeline + " | focus gradient", {40, 20, 2}, 11}));
}

TEST(Passes, PointsTakeRowsTogetherOnlyIfBothViewsArePacked) {
  const Backend backend = cpu_backend(cpu::supported_kernels().front(), 3);
  for (const Layout input : {Layout{1, 0, 5}, Layout{1, 2, 5}, Layout{.bottom_up = true}}) {
    for (const Layout output : {Layout{3, 0, 7}, Layout{3, 4, 7}}) {
      EXPECT_TRUE(conforms(backend, {"gray | threshold 99", {21, 30, 3}, 3, input, output}));
    }
  }
}

TEST(Estimate, GrowsWithTheWork) {
  const auto seconds = [](const std::string& pipeline) {
    return cpu::estimate_seconds(lower(pipeline));
  };
  Random random(1);
  EXPECT_GT(seconds("gaussian 3"), 2 * seconds("threshold 9"));
  EXPECT_GT(seconds("convolve " + random_kernel(random, 31, 31, -9, 99)),
            10 * seconds("gaussian 3"));
  EXPECT_LT(seconds("box 301"), 2 * seconds("box 31"));
  EXPECT_LT(seconds("median 15 | crop 224"), seconds("median 15") / 50);
  EXPECT_LT(cpu::estimate_seconds(lower("gaussian 3", {64, 64, 3})), seconds("gaussian 3") / 500);
}

/// Two passes, with enough work in each for several threads.
class SharedExecutor : public ::testing::Test {
 protected:
  SharedExecutor() {
    input_.fill_randomly(1);
    oracle_.run(*oracle_.prepare(graph_), input_, &expected_);
  }

  [[nodiscard]] bool runs_right() const {
    const Canvas output(graph_.output());
    executor_->run({input_.view(), std::array{output.view()}});
    return output.difference_from(expected_).empty();
  }

 private:
  Graph graph_ = lower("gaussian 1 | flip vertical | box 5", {700, 200, 3});
  Backend oracle_ = reference_backend();
  std::unique_ptr<Executor> executor_ = cpu::prepare(graph_);
  Canvas input_{graph_.input()};
  Canvas expected_{graph_.output()};
};

TEST_F(SharedExecutor, ServesManyThreadsAtOnce) {
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> callers(8);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int i = 0; i < 10; ++i) right += runs_right() ? 1 : 0;
      });
    }
  }
  EXPECT_EQ(right, 80);
}

TEST_F(SharedExecutor, SurvivesAFork) {
  ASSERT_TRUE(runs_right());
  EXPECT_TRUE(holds_in_a_child([&] { return runs_right(); }));
  EXPECT_TRUE(runs_right());
}

}  // namespace
}  // namespace pixfuse::test
