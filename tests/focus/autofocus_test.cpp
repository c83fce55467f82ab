// The search on curves that are given by formulas. trials_test.cpp has it on pictures.
#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "focus/simulation.hpp"

namespace pixfuse::test {
namespace {

using Score = std::function<double(double)>;

Score hill(double centre, double width, double height = 10) {
  return [=](double z) { return 1 + height / (1 + std::pow((z - centre) / width, 2)); };
}

AutofocusResult search(const AutofocusOptions& options, const Score& score, double slack = 0) {
  Stage stage(options.high, slack);
  return drive(options, stage, score);
}

TEST(Autofocus, FindsHillsOfEveryWidthAndPlace) {
  for (const double width : {0.5, 0.7, 1.0, 2.0, 8.0, 40.0}) {
    for (double centre = -48.7; centre < 49; centre += 0.29) {
      const AutofocusResult result = search({.low = -50, .high = 50}, hill(centre, width));
      EXPECT_NEAR(result.position, centre, 0.5) << "width " << width;
      EXPECT_EQ(result.status, FocusStatus::ok) << "width " << width << " at " << centre;
    }
  }
}

TEST(Autofocus, MeetsAFinerTolerance) {
  const AutofocusOptions options{.low = 1e6, .high = 1e6 + 1, .tolerance = 1e-4};
  EXPECT_NEAR(search(options, hill(1e6 + 0.31234, 0.05)).position, 1e6 + 0.31234, 1e-4);
}

TEST(Autofocus, TakesUpTheSlack) {
  for (double centre = -40; centre < 45; centre += 7.3) {
    Stage stage(50, 6);
    const AutofocusOptions options{.low = -50, .high = 50, .backlash = 6};
    EXPECT_EQ(drive(options, stage, hill(centre, 5)).status, FocusStatus::ok);
    EXPECT_NEAR(stage.lens(), centre, 0.5);
  }
}

TEST(Autofocus, StopsAtTheEndThatIsNearestToFocus) {
  for (const double end : {-50.0, 50.0}) {
    const AutofocusResult result =
        search({.low = -50, .high = 50, .backlash = 3}, hill(1.1 * end, 10));
    EXPECT_EQ(result.status, FocusStatus::edge);
    EXPECT_EQ(result.position, end);
  }
}

TEST(Autofocus, ClimbsTheHigherOfTwoHillsAndNamesTheOther) {
  const AutofocusResult result = search(
      {.low = 0, .high = 100}, [](double z) { return hill(22, 7, 7)(z) + hill(71, 7, 10)(z); });
  EXPECT_EQ(result.status, FocusStatus::multiple);
  EXPECT_NEAR(result.position, 71, 0.5);
  EXPECT_THAT(result.rivals, ::testing::ElementsAre(::testing::DoubleNear(22, 2)));
}

TEST(Autofocus, ReturnsToTheStartWhenThereIsNothing) {
  for (const double level : {0.0, 5.0, std::nan("")}) {
    Stage stage(0, 0);
    const AutofocusOptions options{.low = -50, .high = 50, .backlash = 2, .start = 7.25};
    const AutofocusResult result = drive(options, stage, [&](double) { return level; });
    EXPECT_EQ(result.status, FocusStatus::flat);
    EXPECT_EQ(result.position, 7.25);
    EXPECT_EQ(stage.lens(), 7.25);
  }
}

TEST(Autofocus, DoubtsAHillThatIsGoneAtTheEnd) {
  const AutofocusOptions options{.low = -50, .high = 50};
  const std::size_t frames = search(options, hill(9, 5)).samples.size();
  std::size_t taken = 0;
  const auto slipping = [&](double z) { return hill(++taken < frames ? 9 : 15, 5)(z); };
  EXPECT_EQ(search(options, slipping).status, FocusStatus::weak);
}

TEST(Autofocus, PassesOverAScoreThatIsNotFinite) {
  int taken = 0;
  const auto score = [&](double z) { return ++taken == 2 ? INFINITY : hill(20, 8)(z); };
  EXPECT_NEAR(search({.low = -50, .high = 50}, score).position, 20, 0.5);
}

TEST(Autofocus, KeepsToWholeSteps) {
  const AutofocusOptions options{.low = 0, .high = 255, .backlash = 7, .resolution = 5};
  const AutofocusResult result = search(options, hill(131, 20));
  EXPECT_EQ(result.position, 130);
  EXPECT_EQ(result.status, FocusStatus::ok);
  for (const auto& sample : result.samples) EXPECT_EQ(std::fmod(sample.position, 5), 0);
}

// `drive` checks the range of every move.
TEST(Autofocus, EndsInsideItsRangeAndBudgetWhateverTheScores) {
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    Dice dice(seed);
    const double low = dice.uniform(-1000, 1000);
    const double range = dice.log_uniform(0.01, 1e4);
    const AutofocusOptions options{.low = low,
                                   .high = low + range,
                                   .tolerance = range * dice.log_uniform(1e-5, 0.9),
                                   .backlash = range * dice.uniform(0, 0.9) * dice.below(2),
                                   .resolution = range * dice.uniform(0, 0.33) * dice.below(2),
                                   .max_frames = 4 + dice.below(60)};
    const Score shape = hill(low + range * dice.uniform(-0.2, 1.2), range / 10);
    const double noise = dice.log_uniform(1e-3, 100) * dice.below(2);
    const AutofocusResult result = search(options, [&](double z) {
      return dice.below(20) == 0 ? NAN : std::round(4 * shape(z)) + noise * dice.normal();
    });
    ASSERT_LE(std::ssize(result.samples), options.max_frames) << seed;
  }
}

TEST(Autofocus, RefusesWrongOptionsAndCallsOutOfTurn) {
  for (const AutofocusOptions& options :
       std::vector<AutofocusOptions>{{.low = 1, .high = 1},
                                     {.low = 0, .high = INFINITY},
                                     {.high = 1, .tolerance = -1},
                                     {.high = 1, .backlash = 1},
                                     {.high = 1, .resolution = 0.5},
                                     {.high = 1, .max_frames = 3},
                                     {.high = 1, .start = 2}}) {
    EXPECT_THROW(Autofocus{options}, Error);
  }
  Autofocus search({.high = 1});
  EXPECT_THROW(search.tell(1), Error);
  EXPECT_THROW(static_cast<void>(search.result()), Error);
  ASSERT_TRUE(search.ask()->grab);
  EXPECT_THROW(search.ask(), Error);
}

}  // namespace
}  // namespace pixfuse::test
