// Results worked out from the formulas, which hold the reference to account as well.
#include <gmock/gmock.h>

#include "conformance/backends.hpp"

namespace pixfuse::test {
namespace {

using Samples = std::vector<int>;

class WorkedValues : public OnEachBackend {
 protected:
  static Samples result(const std::string& pipeline, const Format& format, const Samples& input) {
    const std::vector<double> values = result_of(GetParam(), pipeline, format, input);
    return {values.begin(), values.end()};
  }

  static Samples row(const std::string& pipeline, const Samples& input) {
    return result(pipeline, {std::ssize(input), 1}, input);
  }

  static Samples column(const std::string& pipeline, const Samples& input) {
    return result(pipeline, {1, std::ssize(input)}, input);
  }

  /// A lone 255 gives back each tap up to 128, since `255 t / 256` rounds to `t`.
  static Samples taps(const std::string& pipeline, int size) {
    Samples impulse(size, 0);
    impulse[size / 2] = 255;
    return row(pipeline + " border=constant", impulse);
  }
};

TEST_P(WorkedValues, NoStepsCopy) { EXPECT_EQ(row("", {0, 7, 255}), (Samples{0, 7, 255})); }

TEST_P(WorkedValues, Gray) {
  EXPECT_EQ(result("gray", {3, 1, 3}, {255, 0, 0, 0, 255, 0, 0, 0, 255}), (Samples{76, 150, 29}));
  // 10, 20, 30 weigh 594730 / 32768, which is 18.15.
  EXPECT_EQ(result("gray", {2, 1, 3}, {255, 255, 255, 10, 20, 30}), (Samples{255, 18}));
  EXPECT_EQ(result("gray", {1, 1, 4}, {10, 20, 30, 255}), Samples{18});
  EXPECT_EQ(result("gray", {2, 1, 2}, {255, 1, 7, 200}), (Samples{255, 7}));
  EXPECT_EQ(row("gray", {0, 7, 255}), (Samples{0, 7, 255}));
}

TEST_P(WorkedValues, ThresholdCountsTheLevelItself) {
  EXPECT_EQ(row("threshold 128", {127, 128, 129}), (Samples{0, 255, 255}));
  EXPECT_EQ(row("threshold 128 invert=true", {127, 128, 129}), (Samples{255, 0, 0}));
  EXPECT_EQ(row("threshold 128.5", {127, 128, 129}), (Samples{0, 0, 255}));
  EXPECT_EQ(row("threshold 0", {0, 255}), (Samples{255, 255}));
  EXPECT_EQ(row("threshold 256", {0, 255}), (Samples{0, 0}));
  EXPECT_EQ(result("threshold 20", {1, 1, 3}, {10, 20, 30}), (Samples{0, 255, 255}));
}

TEST_P(WorkedValues, BoxUnderEachBorder) {
  const Samples input{30, 60, 90, 150};
  EXPECT_EQ(row("box 5x1", input), (Samples{66, 78, 84, 90}));
  EXPECT_EQ(row("box 5x1 border=symmetric", input), (Samples{54, 72, 96, 108}));
  EXPECT_EQ(row("box 5x1 border=replicate", input), (Samples{48, 72, 96, 120}));
  EXPECT_EQ(row("box 3x1 border=wrap", input), (Samples{80, 60, 100, 90}));
  EXPECT_EQ(row("box 3x1 border=constant fill=30", input), (Samples{40, 60, 100, 90}));
  EXPECT_EQ(row("box 3 border=constant", input), (Samples{10, 20, 33, 27}));
  EXPECT_EQ(row("box 3 border=shrink", input), (Samples{45, 60, 100, 120}));
  EXPECT_EQ(column("box 3 border=shrink", {0, 0, 90, 0, 0}), (Samples{0, 30, 30, 30, 0}));
}

TEST_P(WorkedValues, AnEvenBoxReachesBackAndRoundsHalfUp) {
  EXPECT_EQ(row("box 2x1", {0, 1, 10, 20}), (Samples{1, 1, 6, 15}));
  EXPECT_EQ(column("box 1x2", {0, 1, 10, 20}), (Samples{1, 1, 6, 15}));
}

TEST_P(WorkedValues, AnEvenBoxHasNoBias) {
  for (const int level : {255, 100}) {
    const Samples flat(35, level);
    EXPECT_EQ(result("box 2x1", {7, 5}, flat), flat);
    EXPECT_EQ(result("box 2", {7, 5}, flat), flat);
  }
}

TEST_P(WorkedValues, ABoxMayHaveManyTaps) {
  Samples input(201, 0);
  input[100] = 202;
  Samples expected(201, 0);
  std::fill_n(expected.begin() + 50, 101, 2);
  EXPECT_EQ(row("box 101x1", input), expected);
}

TEST_P(WorkedValues, ABoxMayBeLargerThanTheImage) {
  // The mirrored row alternates, so seven taps hold three of the pixel and four of the other.
  EXPECT_EQ(row("box 7", {0, 70}), (Samples{40, 30}));
  EXPECT_EQ(row("box 7 border=shrink", {0, 70}), (Samples{35, 35}));
}

TEST_P(WorkedValues, ConvolveDoesNotMirrorItsKernel) {
  EXPECT_EQ(row("convolve 1,2,3 divisor=1", {0, 0, 10, 0, 0}), (Samples{0, 30, 20, 10, 0}));
  EXPECT_EQ(column("convolve 1/2/3 divisor=1", {0, 0, 10, 0, 0}), (Samples{0, 30, 20, 10, 0}));
  EXPECT_EQ(result("convolve 1,2/3,4 divisor=1 border=constant", {2, 2}, {10, 0, 0, 0}),
            (Samples{40, 30, 20, 10}));
}

TEST_P(WorkedValues, ConvolveDividesOffsetsAndSaturates) {
  EXPECT_EQ(row("convolve 1,2,1", {0, 1, 0, 100}), (Samples{1, 1, 25, 50}));
  EXPECT_EQ(row("convolve 0.25,0.5,0.25", {0, 1, 0, 100}), (Samples{1, 1, 25, 50}));
  EXPECT_EQ(row("convolve -1,0,1", {10, 50, 30, 5}), (Samples{0, 20, 0, 0}));
  EXPECT_EQ(row("convolve -1,0,1 offset=128", {10, 50, 30, 5}), (Samples{128, 148, 83, 128}));
  EXPECT_EQ(row("convolve 3 divisor=1", {84, 85, 86}), (Samples{252, 255, 255}));
  // -0.5 and -1.5 round up as well.
  EXPECT_EQ(row("convolve 1 divisor=-2 offset=10", {1, 2, 3}), (Samples{10, 9, 9}));
  EXPECT_EQ(row("convolve 0.1,0.2,-0.3", {100, 100, 0}), (Samples{0, 30, 0}));
}

TEST_P(WorkedValues, GaussianTaps) {
  EXPECT_EQ(taps("gaussian size=3x1", 3), (Samples{64, 128, 64}));
  EXPECT_EQ(taps("gaussian size=5x1", 5), (Samples{16, 64, 96, 64, 16}));
  EXPECT_EQ(taps("gaussian size=7x1", 7), (Samples{8, 28, 56, 72, 56, 28, 8}));
  EXPECT_EQ(taps("gaussian size=9x1", 9), (Samples{4, 13, 30, 51, 60, 51, 30, 13, 4}));
  // 1.135, then 13.825 + 0.135, then 61.961 - 0.040; the centre takes the rest.
  EXPECT_EQ(taps("gaussian 1 size=7x1", 7), (Samples{1, 14, 62, 102, 62, 14, 1}));
  EXPECT_EQ(row("gaussian 1", {0, 0, 0, 0, 255, 0, 0, 0, 0}),
            (Samples{0, 1, 14, 62, 102, 62, 14, 1, 0}));
}

TEST_P(WorkedValues, GaussianRoundsOnce) {
  // The centre is 5 / 4. Rounding after each axis would give 3, and then 2.
  EXPECT_EQ(result("gaussian size=3 border=constant", {3, 3}, {0, 0, 0, 0, 5, 0, 0, 0, 0}),
            (Samples{0, 1, 0, 1, 1, 1, 0, 1, 0}));
}

TEST_P(WorkedValues, ErodeAndDilateIgnoreWhatLiesOutside) {
  const Samples input{50, 60, 10, 70, 80};
  EXPECT_EQ(row("erode 3", input), (Samples{50, 10, 10, 10, 70}));
  EXPECT_EQ(row("dilate 3", input), (Samples{60, 60, 70, 80, 80}));
  EXPECT_EQ(column("erode 1x2", input), (Samples{50, 50, 10, 10, 70}));
  EXPECT_EQ(row("erode 3x1 border=constant", input), (Samples{0, 10, 10, 10, 0}));
  EXPECT_EQ(result("dilate 3", {2, 1, 2}, {1, 9, 8, 2}), (Samples{8, 9, 8, 9}));
}

TEST_P(WorkedValues, OpenAndCloseMoveNothing) {
  EXPECT_EQ(row("open 2x1", {0, 0, 9, 9, 0, 0}), (Samples{0, 0, 9, 9, 0, 0}));
  EXPECT_EQ(column("close 1x2", {9, 9, 0, 0, 9, 9}), (Samples{9, 9, 0, 0, 9, 9}));
  EXPECT_EQ(row("open 3", {0, 9, 0, 7, 8, 7, 0}), (Samples{0, 0, 0, 7, 7, 7, 0}));
  EXPECT_EQ(row("close 3", {9, 0, 9, 2, 1, 2, 9}), (Samples{9, 9, 9, 2, 2, 2, 9}));
}

TEST_P(WorkedValues, ResizePicksPixels) {
  EXPECT_EQ(row("resize 3x1 filter=nearest", {0, 1, 2, 3, 4}), (Samples{0, 2, 4}));
  EXPECT_EQ(row("resize 3x1 filter=floor", {0, 1, 2, 3, 4}), (Samples{0, 1, 3}));
  EXPECT_EQ(column("resize 1x5 filter=nearest", {1, 2}), (Samples{1, 1, 2, 2, 2}));
  EXPECT_EQ(column("resize 1x5 filter=floor", {1, 2}), (Samples{1, 1, 1, 2, 2}));
  EXPECT_EQ(row("resize scale=2 filter=nearest", {1, 2}), (Samples{1, 1, 2, 2, 1, 1, 2, 2}));
}

TEST_P(WorkedValues, ResizeShiftsNothing) {
  EXPECT_EQ(row("resize 4x1", {0, 100}), (Samples{0, 25, 75, 100}));
  EXPECT_EQ(column("resize 1x2 filter=area", {0, 90, 30}), (Samples{30, 50}));
}

TEST_P(WorkedValues, ResizeDoesNotAlias) {
  Samples stripes;
  for (int i = 0; i < 12; ++i) stripes.insert(stripes.end(), {240, 0, 0});
  const Samples shrunk = row("resize 12x1", stripes);
  EXPECT_EQ(Samples(shrunk.begin() + 1, shrunk.end() - 1), Samples(10, 80));
}

TEST_P(WorkedValues, FittingAndCroppingCentre) {
  EXPECT_EQ(row("resize 2x4 fit=pad fill=9", {1, 2}), (Samples{9, 9, 1, 2, 9, 9, 9, 9}));
  EXPECT_EQ(row("resize 2 fit=cover filter=nearest", {1, 2, 3}), (Samples{2, 2, 2, 2}));
  // Margins of 0.5, 1.5 and 2.5 round to 0, 2 and 2.
  const Samples input{1, 2, 3, 4, 5, 6};
  EXPECT_EQ(row("crop 5x1", input), (Samples{1, 2, 3, 4, 5}));
  EXPECT_EQ(row("crop 3x1", input), (Samples{3, 4, 5}));
  EXPECT_EQ(row("crop 1", input), Samples{3});
  EXPECT_EQ(row("crop 9x1", input), (Samples{0, 1, 2, 3, 4, 5, 6, 0, 0}));
  EXPECT_EQ(row("crop 2x1 at=4,0", input), (Samples{5, 6}));
}

TEST_P(WorkedValues, RotateTurnsClockwise) {
  EXPECT_EQ(result("rotate 90", {3, 2}, {1, 2, 3, 4, 5, 6}), (Samples{4, 1, 5, 2, 6, 3}));
  EXPECT_EQ(row("translate 0.25,0 fill=100", {0, 40}), (Samples{25, 30}));
}

TEST_P(WorkedValues, TranslateMovesRightAndDown) {
  const Samples input{1, 2, 3, 4};
  EXPECT_EQ(result("translate 1,1 fill=9", {2, 2}, input), (Samples{9, 9, 9, 1}));
  EXPECT_EQ(row("translate -1,0", input), (Samples{2, 3, 4, 0}));
  EXPECT_EQ(row("translate 2,0 border=mirror", input), (Samples{3, 2, 1, 2}));
  EXPECT_EQ(row("translate 2,0 border=symmetric", input), (Samples{2, 1, 1, 2}));
  EXPECT_EQ(row("translate 2,0 border=replicate", input), (Samples{1, 1, 1, 2}));
  EXPECT_EQ(row("translate 999999997,0 border=wrap", input), (Samples{4, 1, 2, 3}));
  EXPECT_EQ(result("translate 1,0 fill=#ff8001", {2, 1, 3}, {1, 2, 3, 4, 5, 6}),
            (Samples{255, 128, 1, 1, 2, 3}));
}

TEST_P(WorkedValues, FocusSumsThePairsInside) {
  // Across: 3 + 2 + 10 + 5. Down: 9 + 4 + 3.
  EXPECT_EQ(result("focus gradient", {3, 2}, {1, 4, 2, 10, 0, 5}), Samples{36});
  EXPECT_EQ(result("focus gradient", {2, 1, 3}, {255, 0, 0, 0, 255, 0}), Samples{150 - 76});
  EXPECT_EQ(row("focus gradient", {200}), Samples{0});
}

TEST_P(WorkedValues, EachStepOfAChainHasItsOwnBorder) {
  EXPECT_EQ(row("translate 1,0 fill=90 | box 3x1 border=constant fill=30", {30, 60, 255}),
            (Samples{50, 60, 40}));
  EXPECT_EQ(row("translate 1,0 fill=200 | threshold 100 | translate -1,0 fill=7", {150, 50, 150}),
            (Samples{255, 0, 7}));
}

INSTANTIATE_TEST_SUITE_P(Each, WorkedValues, ::testing::ValuesIn(all_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
