// The window steps on every type, against the reference.
#include "conformance/families.hpp"
#include "support/random_cases.hpp"

namespace pixfuse::test {
namespace {

using Windows = Family;

TEST_P(Windows, Box) { check({"box 3", "box 6x5 border=shrink", "box 19"}, kEachType); }

TEST_P(Windows, BordersOfBox) { check(under_each_border("box 2 | box 4x3"), kThreeTypes); }

TEST_P(Windows, Gaussian) {
  check({"gaussian size=5", "gaussian 2", "gaussian 1 size=1x9 border=wrap"}, kEachType);
}

// Their sums along a row have three bytes. Masks take those to both ends of their range.
TEST_P(Windows, WideGaussians) {
  check_at(301, 150,
           {"gaussian 5.1", "threshold 20 | gaussian 9.7 border=constant fill=255 | invert",
            "gaussian 8 size=65x1", "gaussian size=51x5", "gaussian 40 size=5x3", "sharpen 6",
            "gaussian 8 like=opencv"},
           {{1}, {3}});
  check({"gaussian 5.5 border=wrap"}, {{1}});
  check_at(200, 170, {"gaussian 20"}, {{1}});
  check_at(90, 47, {"gaussian 6 border=constant fill=1", "gaussian 8 size=33x9"}, kWithAlpha);
  check_at(9, 7, {"gaussian 300"}, {{1}, kWithAlpha[0]});
}

// Each axis is a window of its own.
TEST_P(Windows, WideGaussiansOf16Bits) {
  check_at(190, 19, {"gaussian 6.2", "levels 30000,30001 | gaussian 7 border=constant fill=65535"},
           {{1, Type::u16}});
  check_at(37, 21,
           {"gaussian 5.5 border=wrap", "gaussian 8 size=65x1", "gaussian size=3x51",
            "gaussian 40 size=5x7", "rotate 90 | gaussian 6 size=49x37 border=symmetric"},
           {{2, Type::u16}, {3, Type::u16}});
  check_at(9, 7, {"gaussian 55", "gaussian 56"}, {{1, Type::u16}});
}

TEST_P(Windows, Convolve) {
  check(
      {"convolve 1,2,1/2,4,2/1,2,1", "convolve 1,-2,3,4/5,6,-7,8 offset=0.5 border=constant fill=9",
       "convolve 0.1234567,0.7654321/0.3141592,-0.2718281"},
      kEachType);
}

// A GPU takes the rows of these in pieces, or one by one.
TEST_P(Windows, LargeDenseKernels) {
  Random random(3);
  const auto convolve = [&](int width, int height, int least, int most) {
    return "convolve " + random_kernel(random, width, height, least, most);
  };
  check_at(70, 20, {convolve(31, 31, -3, 9), convolve(21, 26, -900, 2000) + " border=wrap"},
           kThreeTypes);
  check_at(70, 20, {convolve(15, 15, -3, 9)}, kThreeTypes);
  check_at(70, 20, {convolve(13, 13, 0, 9), convolve(17, 15, 0, 9), convolve(5, 5, 0, 9000)},
           kWithAlpha);
  check_at(1400, 3, {convolve(140, 3, -3, 9) + " border=constant fill=1"}, kThreeTypes);
}

// A GPU scales these taps in several ways. Masks take the sums to both ends of their range.
TEST_P(Windows, DivisorsThatArePowersOfTwo) {
  for (const std::string before : {"", "threshold 20 | "}) {
    check({before + "box 2x1", before + "box 16", before + "box 32x4", before + "gaussian size=3",
           before + "gaussian size=7", before + "convolve 1,3/2,6 divisor=16 offset=9",
           before + "convolve 1,3/2,6 divisor=8"},
          {{3}});
  }
}

// A GPU multiplies these byte by byte. Masks take the sums to both ends of their range.
TEST_P(Windows, SeparableWindowsOfU16) {
  check(
      {"box 3x1", "box 41x2", "box 16", "gaussian 3", "threshold 900 | convert u16 | gaussian 0.3",
       "threshold 900 | convert u16 | box 2x47 border=constant fill=65535",
       "convolve 1,300/2,600 divisor=1024"},
      {{1, Type::u16}});
  check({"box 5 | gaussian 1.5"}, {{2, Type::u16}, {3, Type::u16}, {4, Type::u16}});
}

// A GPU shares comparisons between rows, and between neighbours, in ways that depend on the sides.
TEST_P(Windows, RectanglesOfEveryHeight) {
  check({"erode 2x4 | dilate 7x5", "dilate 4x6 | erode 5x7 | dilate 6x8"}, {{1}, {2}, {3}});
}

TEST_P(Windows, AdaptiveWithAnyOffset) {
  check(
      {"adaptive 1", "adaptive 3 offset=-7.5", "adaptive 4x9 offset=300", "adaptive 15 offset=-300",
       "threshold 20 | adaptive 17 offset=254", "adaptive 41 offset=2 border=constant fill=255"},
      {{1}, {3}});
}

TEST_P(Windows, BlursWithAlpha) {
  check({"box 5", "box 4x3 border=shrink", "gaussian 1 border=constant fill=1", "convolve 1,2/3,4"},
        kWithAlpha);
}

// White and opaque, the sums are as large as they get. Nearly clear, the divisors are the least.
TEST_P(Windows, WideBlursWithAlpha) {
  check_at(110, 40,
           {"gaussian 2", "gaussian 5", "box 41x18", R"(expr "255, 255, 255, 255" | gaussian 3)",
            R"(expr "r, g, b, a / 100" | gaussian 1.5 | box 2)"},
           {{4, Type::u8, ChannelOrder::rgb, true}});
  check_at(50, 20,
           {"gaussian 5.2", "gaussian 13", R"(expr "255, 255, 255, 255" | gaussian 40 size=85)",
            R"(expr "r, g, b, a / 200" | gaussian 7 size=9x51)", "box 101x3"},
           {{4, Type::u8, ChannelOrder::rgb, true}});
}

TEST_P(Windows, OthersWithAlpha) {
  check({"convolve -1,0,1", "sharpen", "sobel", "median 3", "erode 3", "adaptive 5", "sauvola 5"},
        kWithAlpha);
}

TEST_P(Windows, Derivatives) {
  check({"sobel", "sobel x", "sobel y border=replicate", "laplacian"}, kEachType);
}

TEST_P(Windows, Sharpen) { check({"sharpen", "sharpen 2 amount=0.4 border=wrap"}, kThreeTypes); }

TEST_P(Windows, SmallMedians) { check({"median 3", "median 5", "median 2x3"}, kEachType); }

TEST_P(Windows, MediansOfEveryShape) {
  check({"median 1x2", "median 2x1", "median 4", "median 6x5", "median 1x8", "median 9x1",
         "median 7x2", "median 3x10"},
        {{1}});
}

TEST_P(Windows, SauvolaOfOneChannelBeforeOtherWindows) {
  check({"sauvola 7 k=1.5 | dilate 3", "sauvola 31 k=0 | translate 3,1 | erode 6x1"},
        {{1}, {1, Type::u16}});
}

// Few levels give many verdicts that are too close for floats.
TEST_P(Windows, SauvolaAtItsThreshold) {
  check_at(301, 67,
           {R"(expr "floor(v / 64) % 2 + 200" | sauvola 3 k=0)", "sauvola 2x1 k=1 range=0.5",
            R"(expr "v % 4" | sauvola 2 k=0.5 range=1)", "sauvola 5 k=1 range=1e9",
            "sauvola 5 k=1.5 range=1e-9"},
           {{1}, {3}, {1, Type::u16}});
}

TEST_P(Windows, BordersOfMedian) {
  check(under_each_border("box 2 | median 3"), {{1}, {1, Type::f32}});
}

TEST_P(Windows, LargerMedians) {
  check({"median 1", "median 7", "median 4x9 border=mirror"}, kThreeTypes);
  check_at(70, 31, {"median 21", "median 101x3 border=constant fill=9"}, kThreeTypes);
}

TEST_P(Windows, MediansOfEachNumberOfLanes) {
  check_at(135, 19, {"median 9", "median 10x13 border=wrap", "median 17 border=constant fill=1"},
           kThreeTypes);
  check_at(19, 10,
           {"median 33", "median 41", "median 52x49", "median 75 border=wrap", "median 101",
            "median 131", "median 1x90", "median 520x1"},
           kThreeTypes);
}

TEST_P(Windows, Morphology) {
  check({"erode 3", "dilate 4x7", "open 2", "close 5 border=constant fill=1"}, kEachType);
}

TEST_P(Windows, Disks) {
  check({"erode 3 shape=disk", "dilate 6 shape=disk border=wrap", "open 5 shape=disk"},
        kThreeTypes);
  check_at(70, 31, {"dilate 31 shape=disk"}, kThreeTypes);
}

// A GPU takes these one axis after the other, in groups of results that depend on the sides.
TEST_P(Windows, WideRectangles) {
  check_at(300, 40, {"erode 16x2", "dilate 3x17 border=wrap", "erode 19x6 border=mirror"},
           {{1}, {2}, {3}, {4}, {1, Type::u16}, {3, Type::u16}, {1, Type::f32}, {4, Type::f32}});
  check_at(90, 70,
           {"close 21 | threshold 50", "threshold 0.5e2 | open 4x18 | flip vertical",
            "dilate 51x1 border=constant fill=1 | erode 1x50 | box 3"},
           kThreeTypes);
}

TEST_P(Windows, LongChords) {
  check_at(430, 13, {"erode 21 shape=disk", "erode 23 shape=disk border=wrap"}, kThreeTypes);
  check_at(230, 9,
           {"erode 51 shape=disk border=mirror", "dilate 170x3 border=constant fill=1",
            "erode 171x2", "erode 172x2", "erode 449x1", "dilate 1x255"},
           kThreeTypes);
  check_at(9, 5, {"dilate 1023 shape=disk border=constant fill=0"}, {{1}});
}

TEST_P(Windows, LocalThresholds) {
  check({"adaptive 5", "adaptive 12x3 offset=0.25 border=shrink", "sauvola 15",
         "sauvola 4x7 k=0.05 border=constant fill=1"},
        kEachType);
}

TEST_P(Windows, LargerThanAnyTile) {
  check_at(90, 47,
           {"box 301x259", "box 1001x3 border=shrink", "gaussian 30", "sauvola 401", "adaptive 301",
            "erode 150x3 border=wrap", "dilate 61"},
           kThreeTypes);
  check_at(90, 47, {"box 301x259", "gaussian 30"}, kWithAlpha);
  check_at(1400, 19, {"box 129x49 border=constant fill=1", "box 1x35", "box 130x1"},
           {{2, Type::f32}});
}

TEST_P(Windows, Documents) {
  check({"gray | divide (close 11) scale=255 | sauvola 11",
         "gray | median 3 | adaptive 15 offset=5 | open 2"},
        {{3}});
}

INSTANTIATE_TEST_SUITE_P(Each, Windows, ::testing::ValuesIn(fast_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
