// The measurements on every type, against the reference.
#include "conformance/families.hpp"
#include "core/fail.hpp"

namespace pixfuse::test {
namespace {

using Measuring = Family;

TEST_P(Measuring, Histogram) {
  check({"histogram"}, kEachType);
  check_at(301, 67, {"histogram range=0.25,200"}, kThreeTypes);
}

TEST_P(Measuring, BinsAmidNanAndInfinities) {
  for (const char* pipeline :
       {"histogram range=-1,3e38", "threshold otsu", "levels 0,1 | threshold otsu"}) {
    for (const Kind& kind : Kinds{{1, Type::f32}, {3, Type::f32}, kWithAlpha[2]})
      EXPECT_TRUE(
          conforms(GetParam(), {pipeline, kind.sized(301, 67), 2, {}, {}, 5, Oddities::some}));
  }
}

// A GPU searches only the ranges of levels that may hold the best.
TEST_P(Measuring, OtsuOfSixteenBits) {
  for (const char* samples : {"v", "v / 16", "v % 3 + 255", "floor(v / 32768) * 65535", "40000",
                              "min(v, 511) + floor(v / 65535) * 60000", "x % 4 * 256"}) {
    check_at(64, 33, {concat("expr \"", samples, "\" | threshold otsu")}, {{1, Type::u16}});
  }
}

// A GPU does these once for a batch that shares them.
TEST_P(Measuring, WorkOnOperandsAlone) {
  check_at(50, 21,
           {"flatfield $gray", "flatfield $like", "flatfield (use gray | median 9) dark=$like",
            "add (use gray | threshold otsu | dilate 23 shape=disk) | stats"},
           {{1}});
}

TEST_P(Measuring, Statistics) { check({"stats", "count", "threshold 0.5 | count"}, kEachType); }

TEST_P(Measuring, AlphaIsLeftOut) {
  check({"histogram", "stats", "count", "focus"}, kWithAlpha);
  check_at(4301, 5, {"stats", "threshold otsu", "histogram range=0.5,99"},
           {kWithAlpha[0],
            {4, Type::u16, ChannelOrder::rgb, true},
            {2, Type::f32, ChannelOrder::rgb, true},
            {.channels = 2, .alpha = true}});
}

TEST_P(Measuring, FocusBySlopes) {
  check({"focus gradient", "focus tenengrad", "focus brenner"}, kEachType);
}

TEST_P(Measuring, FocusAfterBlurring) {
  check({"focus", "focus sigma=2 dark=-0.5", "focus ratio"}, kEachType);
}

TEST_P(Measuring, FocusByCurvature) {
  check({"focus laplacian", "focus modified-laplacian"}, kEachType);
}

TEST_P(Measuring, FocusByVariation) {
  check({"focus vollath", "focus normalized-variance"}, kEachType);
}

TEST_P(Measuring, Grids) {
  for (const std::string measure :
       {"gradient", "smoothed", "ratio", "laplacian", "vollath", "normalized-variance"}) {
    check_at(301, 67, {"focus " + measure + " grid=7x3"}, kThreeTypes);
  }
  check_at(40, 9, {"focus gradient grid=40x9", "focus brenner grid=1x4"}, kThreeTypes);
}

TEST_P(Measuring, HugeFloatsThatCancelLeaveTheSmallOnes) {
  // In the middle of the left column, the huge neighbours cancel: Sx is 0, and Sy is 2 (5 - 1).
  const std::vector<double> samples{1, 0, 0, 0x1p100, 5, 0};
  EXPECT_EQ(
      real_result_of(GetParam(), "focus tenengrad grid=2x3", {2, 3, 1, Type::f32}, samples).at(2),
      64);
  for (const std::string measure : {"tenengrad", "laplacian", "modified-laplacian", "vollath"}) {
    EXPECT_TRUE(conforms(GetParam(), {"focus " + measure + " grid=3x3",
                                      {4, 6, 1, Type::f32},
                                      2,
                                      {},
                                      {},
                                      51467,
                                      Oddities::some}));
  }
}

TEST_P(Measuring, AfterOtherSteps) {
  check({"box 3 | stats", "resize scale=0.5 | focus tenengrad", "crop 30 | erode 2 | histogram",
         "absdiff $like | count"},
        kThreeTypes);
}

TEST_P(Measuring, TheMeasuredImageIsStored) {
  check({"stats", "gaussian 1 | focus", "invert | focus gradient", "threshold otsu | count",
         "rotate 5 | histogram"},
        kThreeTypes, true);
  check({"box 3 | stats"}, kWithAlpha, true);
}

INSTANTIATE_TEST_SUITE_P(Each, Measuring, ::testing::ValuesIn(fast_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
