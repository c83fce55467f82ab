#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "focus/simulation.hpp"

namespace pixfuse::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

FocusResult judged(const std::vector<double>& scores) { return judge_focus(scores); }

/// A Gaussian hill on a floor of 1, with noise.
std::vector<double> hill(int frames, double centre, double width, double height, double noise = 0,
                         std::uint64_t seed = 1) {
  Dice dice(seed);
  std::vector<double> scores;
  for (int i = 0; i < frames; ++i) {
    scores.push_back(1 + height * std::exp(-0.5 * std::pow((i - centre) / width, 2)) +
                     noise * dice.normal());
  }
  return scores;
}

TEST(Judge, PlacesThePeakOnAParabolaThroughLogarithms) {
  // The logarithms to base 2 are 2, 5 and 4, so the vertex is (4 - 2) / (2 (10 - 2 - 4)) further.
  const FocusResult result = judged({1, 2, 4, 32, 16, 2, 1});
  EXPECT_EQ(result.best, 3);
  EXPECT_DOUBLE_EQ(result.peak, 3.25);
  EXPECT_EQ(result.status, FocusStatus::ok);
  EXPECT_THAT(result.scores, ElementsAre(1, 2, 4, 32, 16, 2, 1));
}

TEST(Judge, GradesAPeakByItsNoise) {
  const auto status = [](double height) { return judged(hill(101, 50, 3, height, 0.01)).status; };
  EXPECT_EQ(status(0.03), FocusStatus::flat);
  EXPECT_EQ(status(0.17), FocusStatus::weak);
  EXPECT_EQ(status(0.6), FocusStatus::ok);
  EXPECT_NEAR(judged(hill(2001, 50, 3, 0.6, 0.01)).strength, 60, 8);
}

TEST(Judge, SaysEdgeAtEitherEnd) {
  const FocusResult before = judged(hill(15, -2, 4, 5));
  EXPECT_EQ(before.status, FocusStatus::edge);
  EXPECT_EQ(before.peak, 0);
  const FocusResult beyond = judged(hill(15, 16, 4, 5));
  EXPECT_EQ(beyond.status, FocusStatus::edge);
  EXPECT_EQ(beyond.best, 14);
}

TEST(Judge, ListsRivalsHighestFirst) {
  std::vector<double> scores = hill(80, 40, 3, 10, 0.02);
  const auto add = [&](double centre, double height) {
    std::ranges::transform(scores, hill(80, centre, 3, height), scores.begin(), std::plus());
  };
  add(60.3, 1);
  EXPECT_EQ(judged(scores).status, FocusStatus::ok) << "a low bump is no rival";
  add(10.25, 6);
  add(60.3, 7);
  const FocusResult result = judged(scores);
  EXPECT_EQ(result.status, FocusStatus::multiple);
  EXPECT_EQ(result.best, 40);
  EXPECT_THAT(result.rivals, ElementsAre(DoubleNear(60.3, 0.1), DoubleNear(10.25, 0.1)));
}

TEST(Judge, DoubtsAPeakOfOneFrame) {
  std::vector<double> scores = hill(31, 0, 1, 0, 0.01);
  scores[12] = 5;
  EXPECT_EQ(judged(scores).best, 12);
  EXPECT_EQ(judged(scores).status, FocusStatus::weak);
}

TEST(Judge, DoubtsAPlateau) {
  std::vector<double> scores = hill(41, 20, 6, 10, 0.01);
  for (double& score : scores) score = std::min(score, 7.0);
  EXPECT_EQ(judged(scores).best, 20);
  EXPECT_EQ(judged(scores).status, FocusStatus::weak);
}

TEST(Judge, TakesADroppedFrameForNoHill) {
  std::vector<double> scores = hill(21, 0, 1, 0, 0.01);
  scores[5] = 0;
  EXPECT_EQ(judged(scores).status, FocusStatus::flat);
}

TEST(Judge, NeverPicksAScoreThatIsNotFinite) {
  const FocusResult result = judged({NAN, 1, 2, 8, 16, 8, 2, INFINITY, 1});
  EXPECT_EQ(result.best, 4);
  EXPECT_EQ(result.peak, 4);
  EXPECT_TRUE(std::isnan(result.scores[0]));
  EXPECT_EQ(judged({NAN, NAN}).status, FocusStatus::flat);
}

TEST(Judge, TakesTheShortestAndDullestCurves) {
  EXPECT_EQ(judged({3}).status, FocusStatus::flat);
  EXPECT_EQ(judged({0, 0, 0, 0}).status, FocusStatus::flat);
  EXPECT_EQ(judged({1, 1.001, 1}).status, FocusStatus::flat);
  EXPECT_EQ(judged({1, 3}).status, FocusStatus::edge);
  EXPECT_EQ(judged({-9, -4, -1, -4, -9}).peak, 2);
  EXPECT_THROW(judged({}), Error);
}

TEST(Judge, DependsOnNeitherScaleNorDirection) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Dice dice(seed);
    const int frames = 1 + dice.below(40);
    std::vector<double> scores =
        hill(frames, dice.uniform(-3, frames + 3), dice.log_uniform(0.5, 10),
             dice.log_uniform(0.01, 100), dice.log_uniform(0.001, 1), seed);
    const FocusResult result = judged(scores);
    ASSERT_EQ(scores[result.best], std::ranges::max(scores)) << seed;
    ASSERT_LE(std::abs(result.peak - static_cast<double>(result.best)), 0.5) << seed;

    std::ranges::reverse(scores);
    for (double& score : scores) score *= 0x1p-40;
    const FocusResult mirrored = judged(scores);
    ASSERT_EQ(mirrored.status, result.status) << seed;
    ASSERT_NEAR(mirrored.peak, frames - 1 - result.peak, 1e-6) << seed;
  }
}

}  // namespace
}  // namespace pixfuse::test
