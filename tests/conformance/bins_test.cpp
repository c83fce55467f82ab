// Histograms over a range, and Otsu's level for floats, worked out by hand.
#include <limits>
#include <map>

#include "conformance/backends.hpp"
#include "pixfuse/error.hpp"

namespace pixfuse::test {
namespace {

class Bins : public OnEachBackend {
 protected:
  using Row = std::vector<double>;
  using Counts = std::map<int, double>;
  using Limits = std::numeric_limits<float>;
  static constexpr double kNoNumber = Limits::quiet_NaN();
  static constexpr double kEndless = Limits::infinity();

  static Row otsu(const Row& samples, int channels = 1) {
    const Format format{std::ssize(samples) / channels, 1, channels, Type::f32};
    return real_result_of(GetParam(), "threshold otsu", format, samples);
  }

  /// The bins that are not empty.
  static Counts counts(const std::string& pipeline, Type type, const Row& samples) {
    const Row all =
        real_result_of(GetParam(), pipeline, {std::ssize(samples), 1, 1, type}, samples);
    Counts found;
    for (int bin = 0; bin < std::ssize(all); ++bin) {
      if (all[bin] != 0) found[bin] = all[bin];
    }
    return found;
  }
};

TEST_P(Bins, OtsuSpansTheValuesInAnyUnits) {
  for (const double unit : Row{1, -1, 1e-9, 1e30, Limits::denorm_min()}) {
    const double low = unit > 0 ? 0 : 255;
    EXPECT_EQ(otsu({281 * unit, 1219 * unit, 319 * unit, 1181 * unit}),
              (Row{low, 255 - low, low, 255 - low}))
        << unit;
  }
  EXPECT_EQ(otsu({-Limits::max(), -3e38, 3e38, Limits::max()}), (Row{0, 0, 255, 255}));
  EXPECT_EQ(otsu({1, 1 + 0x1p-23, 1}), (Row{0, 255, 0}));
  EXPECT_EQ(otsu({1e6, -3e-6, 2e6, -9e-6}, 2), (Row{0, 255, 255, 0}));
}

TEST_P(Bins, OnlyFiniteSamplesHaveASayInOtsu) {
  EXPECT_EQ(otsu({kNoNumber, kNoNumber, kNoNumber, 0.6, 0.6, 0.8}), (Row{0, 0, 0, 0, 0, 255}));
  EXPECT_EQ(otsu({kEndless, kEndless, -kEndless, 5, 6, 9, 10}), (Row{255, 255, 0, 0, 0, 255, 255}));
  EXPECT_EQ(otsu({kNoNumber, kEndless, -kEndless}), (Row{0, 255, 0}));
  EXPECT_EQ(otsu({kNoNumber, kNoNumber}), (Row{0, 0}));
}

TEST_P(Bins, AFlatFrameIsWhiteIfItIsAboveZero) {
  EXPECT_EQ(otsu({1e-20, -4, 0, 1e-20, -4, -0.0}, 3), (Row{255, 0, 0, 255, 0, 0}));
}

TEST_P(Bins, EachFrameOfABatchHasItsOwnRange) {
  const Case test{"threshold otsu | count", {4, 1, 1, Type::f32}, 3};
  const Canvas batch(test.format, test.frames);
  const Row samples{1, 2, 2, 2, -900, -901, -902, -100, 1e-9, 1e-9, 7e-9, 8e-9};
  for (int i = 0; i < 12; ++i)
    set_sample(batch.view().frame(i / 4).row(0), i % 4, Type::f32, samples[i]);
  EXPECT_EQ(outcome_of(GetParam(), test, lowered(test.pipeline, test.format), &batch).values,
            (Row{3, 1, 2}));
}

TEST_P(Bins, WhatIsOutsideTheRangeIsInNoBin) {
  EXPECT_EQ(counts("histogram", Type::f32,
                   {-1e-9, -0.0, 0.5, 1, 1.000001, kNoNumber, kEndless, -kEndless}),
            (Counts{{0, 1}, {32'768, 1}, {65'535, 1}}));
  EXPECT_EQ(counts("histogram range=0.1,0.3", Type::f32, {0.09, 0.1, 0.3, 0.31}),
            (Counts{{0, 1}, {65'535, 1}}));
  EXPECT_EQ(counts("histogram range=-3e38,3e38", Type::f32, {-3e38, 1e38, 3.1e38}),
            (Counts{{0, 1}, {43'690, 1}}));
  EXPECT_EQ(counts("histogram range=100,151", Type::u8, {99, 100, 101, 101, 151, 152}),
            (Counts{{0, 1}, {5, 2}, {255, 1}}));
  EXPECT_EQ(counts("histogram range=0,4369", Type::u16, {0, 2, 4369, 4370}),
            (Counts{{0, 1}, {30, 1}, {65'535, 1}}));
  EXPECT_EQ(counts("histogram range=0,255", Type::u8, {0, 7, 255}),
            counts("histogram", Type::u8, {0, 7, 255}));
}

TEST(BinsOfARange, MustRise) {
  for (const std::string range : {"5,5", "9,1", "1,1.00000001", "7"})
    EXPECT_THROW(lowered("histogram range=" + range, {4, 4}), Error) << range;
}

INSTANTIATE_TEST_SUITE_P(Each, Bins, ::testing::ValuesIn(all_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
