// Results worked out from the formulas for deep, real, BGR and transparent images.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "conformance/backends.hpp"

namespace pixfuse::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsNan;
using Numbers = std::vector<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Kind kDeep{1, Type::u16};
constexpr Kind kReal{1, Type::f32};
constexpr Kind kBgr{3, Type::u8, ChannelOrder::bgr};
constexpr Kind kRgba{.channels = 4, .alpha = true};
constexpr Kind kGrayAlpha{.channels = 2, .alpha = true};

class WorkedTypes : public OnEachBackend {
 protected:
  static Numbers row(const std::string& pipeline, const Kind& kind, const Numbers& samples) {
    return real_result_of(GetParam(), pipeline, kind.sized(std::ssize(samples) / kind.channels, 1),
                          samples);
  }
};

TEST_P(WorkedTypes, ColoursAreNamedInRgbOrder) {
  EXPECT_EQ(row("gray", kBgr, {0, 0, 255, 0, 255, 0, 255, 0, 0}), (Numbers{76, 150, 29}));
  EXPECT_EQ(row("rgb", kBgr, {1, 2, 3}), (Numbers{3, 2, 1}));
  EXPECT_EQ(row("pad 1,0,0,0 fill=#ff8000", kBgr, {1, 2, 3}), (Numbers{0, 128, 255, 1, 2, 3}));
  EXPECT_EQ(row("add 10,20,30", kBgr, {1, 2, 3}), (Numbers{31, 22, 13}));
  EXPECT_EQ(row("normalize mean=1,0,0 std=0.5,1,1", kBgr, {255, 0, 0}), (Numbers{1, 0, -2}));
  EXPECT_EQ(row("subtract (rgb)", kBgr, {9, 5, 1}), (Numbers{0, 0, 0}));
  EXPECT_EQ(row("channels 2,1,0 | gray", kBgr, {0, 0, 255}), Numbers{76});
}

TEST_P(WorkedTypes, AHexColourIsAShareOfWhite) {
  EXPECT_EQ(row("pad 1,0,0,0 fill=#808080", kDeep, {5}), (Numbers{32'896, 5}));
  EXPECT_EQ(row("pad 1,0,0,0 fill=white", kReal, {5}), (Numbers{1, 5}));
}

TEST_P(WorkedTypes, TransparentPixelsLeaveNoFringe) {
  const Numbers white_and_clear{255, 255, 255, 255, 0, 0, 0, 0};
  const Numbers half{255, 255, 255, 128};
  EXPECT_EQ(row("resize 1x1", kRgba, white_and_clear), half);
  for (const std::string blur :
       {"box 2x1", "gaussian size=3", "convolve 1,1", "translate -0.5,0"}) {
    EXPECT_EQ(row(blur + " | crop 1 at=0,0", kRgba, white_and_clear), half) << blur;
  }
  // (100 * 30 + 200 * 10) / 40
  EXPECT_EQ(row("resize 1x1", kGrayAlpha, {100, 30, 200, 10}), (Numbers{125, 20}));
}

TEST_P(WorkedTypes, OtherStepsLeaveAlphaAlone) {
  EXPECT_EQ(row("gray", kRgba, {255, 0, 0, 9}), (Numbers{76, 9}));
  EXPECT_EQ(row("invert", kGrayAlpha, {5, 9}), (Numbers{250, 9}));
  EXPECT_EQ(row("multiply 3", kGrayAlpha, {5, 9}), (Numbers{15, 9}));
  EXPECT_EQ(row("convolve 2 divisor=1", kGrayAlpha, {5, 9}), (Numbers{10, 9}));
  EXPECT_EQ(row("sobel", kGrayAlpha, {5, 9}), (Numbers{0, 9}));
  EXPECT_EQ(row("convert u16 scale=2", kGrayAlpha, {5, 9}), (Numbers{10, 9 * 257}));
  EXPECT_EQ(row("convert u16 | threshold 1", kGrayAlpha, {5, 9}), (Numbers{255, 9}));
  EXPECT_EQ(row("normalize mean=1 std=0.5", kGrayAlpha, {0, 255}), (Numbers{-2, 1}));
}

TEST_P(WorkedTypes, AlphaIsFilledRankedFlattenedAndNotMeasured) {
  EXPECT_EQ(row("pad 1,0,0,0", kGrayAlpha, {5, 9}), (Numbers{0, 0, 5, 9}));
  EXPECT_EQ(row("pad 1,0,0,0 fill=black", kGrayAlpha, {5, 9}), (Numbers{0, 255, 5, 9}));
  EXPECT_EQ(row("dilate 3", kGrayAlpha, {5, 9, 7, 1}), (Numbers{7, 9, 7, 9}));
  EXPECT_EQ(row("flatten", kGrayAlpha, {0, 51, 9, 255, 9, 0}), (Numbers{204, 9, 255}));
  EXPECT_EQ(row("flatten 10,20,30", kRgba, {1, 2, 3, 0}), (Numbers{10, 20, 30}));
  EXPECT_EQ(row("rgb", kGrayAlpha, {5, 51}), (Numbers{205, 205, 205}));
  EXPECT_EQ(row("count", kGrayAlpha, {0, 9, 7, 1}), Numbers{1});
  EXPECT_EQ(row("stats", kGrayAlpha, {1, 9, 7, 1}), (Numbers{1, 7, 4, 3}));
}

TEST_P(WorkedTypes, ABrightFloatLeavesNoResidue) {
  const Numbers result = row("box 3x1", kReal, {1e8, 1, 0, 0, 0, 0});
  EXPECT_EQ(Numbers(result.begin() + 3, result.end()), (Numbers{0, 0, 0}));
}

TEST_P(WorkedTypes, NanConvertsToZeroAndRanksLast) {
  EXPECT_EQ(row("convert u8", kReal, {kNan, kInfinity, -kInfinity, 0.5}),
            (Numbers{0, 255, 0, 128}));
  EXPECT_EQ(row("threshold 0", kReal, {kNan, -0.0}), (Numbers{0, 255}));
  EXPECT_EQ(row("erode 3", kReal, {kNan, kInfinity}), (Numbers{kInfinity, kInfinity}));
  EXPECT_THAT(row("dilate 3", kReal, {kNan, kInfinity}), ElementsAre(IsNan(), IsNan()));
  EXPECT_EQ(row("median 3x1", kReal, {1, kNan, 2, 3})[1], 2);
  EXPECT_TRUE(std::signbit(row("erode 3", kReal, {0.0, -0.0})[0]));
  EXPECT_FALSE(std::signbit(row("dilate 3", kReal, {0.0, -0.0})[1]));
}

TEST_P(WorkedTypes, OnlyFloatsDivideByZero) {
  EXPECT_EQ(row("divide 0", kDeep, {7}), Numbers{0});
  EXPECT_EQ(row("divide 0", kReal, {7}), Numbers{kInfinity});
}

TEST_P(WorkedTypes, HalfFloatsRoundToEven) {
  EXPECT_EQ(row("convert f16", kReal, {1, 1 + 0x1p-11, 1 + 0x3p-11, 65'520}),
            (Numbers{0x3c00, 0x3c00, 0x3c02, 0x7c00}));
  EXPECT_EQ(row("convert bf16", kReal, {-1, 1 + 0x1p-8, 1 + 0x3p-8}),
            (Numbers{0xbf80, 0x3f80, 0x3f82}));
}

TEST_P(WorkedTypes, Otsu) {
  EXPECT_EQ(row("threshold otsu", kDeep, {1000, 1001, 1010, 1011}), (Numbers{0, 0, 255, 255}));
  EXPECT_EQ(row("threshold otsu", kReal, {0.25, 0.2501, 0.251, 0.2511}), (Numbers{0, 0, 255, 255}));
  EXPECT_EQ(row("threshold otsu", {2}, {1, 200, 5, 100}), (Numbers{0, 255, 255, 0}));
  // Both splits are as good, and a flat image has none: the lowest level wins.
  EXPECT_EQ(row("threshold otsu", {}, {10, 20, 30}), (Numbers{0, 255, 255}));
  EXPECT_EQ(row("threshold otsu", {2}, {0, 9, 0, 9}), (Numbers{0, 255, 0, 255}));
}

TEST_P(WorkedTypes, Planes) {
  EXPECT_EQ(row("planar", {3}, {1, 2, 3, 4, 5, 6}), (Numbers{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(row("", {.channels = 3, .planar = true}, {1, 4, 2, 5, 3, 6}),
            (Numbers{1, 2, 3, 4, 5, 6}));
}

TEST_P(WorkedTypes, AScoreWhoseDivisorIsZeroIsZero) {
  for (const char* pipeline : {"focus", "focus ratio", "focus normalized-variance"}) {
    EXPECT_EQ(row(pipeline, kDeep, {0, 0, 0}), Numbers{0}) << pipeline;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, WorkedTypes, ::testing::ValuesIn(all_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
