// Seeded trials on the simulated microscope. Each prints its figures, which docs/focus.md quotes.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>

#include "focus/simulation.hpp"

namespace pixfuse::test {
namespace {

constexpr int kTrials = 200;

class Trials : public OnScenes {};
INSTANTIATE_TEST_SUITE_P(, Trials, ::testing::Bool(), scenes_name);

using Tally = std::map<FocusStatus, int>;

std::string text_of(const Tally& tally) {
  std::string text;
  for (const auto& [status, count] : tally)
    text += ", " + std::to_string(count) + ' ' + std::string(to_string(status));
  return text;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

Optics random_optics(Dice& dice, double least_spread, double most_spread) {
  return {.softness = dice.uniform(0.4, 1),
          .spread = dice.log_uniform(least_spread, most_spread),
          .aberration = dice.log_uniform(0.8, 1.25),
          .hard_edged = dice.below(4) == 0};
}

TEST_P(Trials, SweepsFindTheirFocus) {
  int near = 0;
  Tally tally;
  std::vector<double> misses;
  for (std::uint64_t seed = first_trial(); seed < first_trial() + kTrials; ++seed) {
    Dice dice(seed);
    const Image subject = scene(dice);
    const Optics optics = random_optics(dice, 0.3, 1.5);
    SimulatedCamera camera(random_sensor(dice), dice);
    const int frames = 11 + dice.below(21);
    const double truth = dice.uniform(2, frames - 3);
    FocusSweep sweep;
    for (int i = 0; i < frames; ++i) sweep.add(camera.shoot(defocused(subject, optics, i - truth)));

    const FocusResult result = sweep.result();
    const double off = std::abs(static_cast<double>(result.best) - truth);
    near += off <= 1 ? 1 : 0;
    ++tally[result.status];
    misses.push_back(std::abs(result.peak - truth));
    EXPECT_FALSE(result.status == FocusStatus::ok && off > 2) << "seed " << seed;
  }
  std::cout << near << " within one frame" << text_of(tally) << "; the peak's median error is "
            << median(misses) << " frames\n";
  EXPECT_GE(near, kTrials * 98 / 100);
  // Otherwise, doubting everything would pass.
  EXPECT_GE(tally[FocusStatus::ok], kTrials * 85 / 100);
}

TEST_P(Trials, AutofocusEndsWithinItsTolerance) {
  int within = 0;
  Tally tally;
  std::vector<double> frames;
  for (std::uint64_t seed = first_trial(); seed < first_trial() + kTrials; ++seed) {
    Dice dice(seed);
    const Image subject = scene(dice);
    // The range is 100 long, so the tolerance is 0.5.
    const Optics optics = random_optics(dice, 0.1, 0.8);
    SimulatedCamera camera(random_sensor(dice), dice);
    const double truth = dice.uniform(-45, 45);
    const double slack = dice.uniform(0.5, 3);
    Stage stage(dice.uniform(-50, 50), slack);
    const AutofocusResult result = drive_camera(
        {.low = -50, .high = 50, .backlash = 1.2 * slack}, stage,
        [&](double lens) { return camera.shoot(defocused(subject, optics, lens - truth)); });

    const double off = std::abs(stage.lens() - truth);
    within += off <= 0.5 ? 1 : 0;
    ++tally[result.status];
    frames.push_back(static_cast<double>(result.samples.size()));
    EXPECT_FALSE(result.status == FocusStatus::ok && off > 1.5) << "seed " << seed;
  }
  std::cout << within << " within the tolerance" << text_of(tally) << "; the median is "
            << median(frames) << " frames, and the most " << std::ranges::max(frames) << '\n';
  EXPECT_GE(within, kTrials * 98 / 100);
  EXPECT_LE(median(frames), 14);
}

TEST(EmptyFields, AreNeverOkInASweep) {
  const Image field = blank_scene();
  Tally tally;
  for (std::uint64_t seed = first_trial(); seed < first_trial() + kTrials; ++seed) {
    Dice dice(seed);
    SimulatedCamera camera(random_sensor(dice), dice);
    FocusSweep sweep;
    for (int frames = 5 + dice.below(27); frames > 0; --frames) sweep.add(camera.shoot(field));
    ++tally[sweep.result().status];
  }
  std::cout << kTrials << " empty fields" << text_of(tally) << '\n';
  EXPECT_EQ(tally[FocusStatus::flat] + tally[FocusStatus::weak], kTrials);
  EXPECT_GE(tally[FocusStatus::flat], kTrials * 3 / 4);
}

TEST(EmptyFields, AreNeverOkOnAStage) {
  const Image field = blank_scene();
  Tally tally;
  for (std::uint64_t seed = first_trial(); seed < first_trial() + kTrials; ++seed) {
    Dice dice(seed);
    SimulatedCamera camera(random_sensor(dice), dice);
    Stage stage(0, 1);
    const auto frame = [&](double) { return camera.shoot(field); };
    ++tally[drive_camera({.low = -50, .high = 50}, stage, frame).status];
  }
  std::cout << kTrials << " empty fields" << text_of(tally) << '\n';
  EXPECT_EQ(tally[FocusStatus::flat] + tally[FocusStatus::weak], kTrials);
  EXPECT_GE(tally[FocusStatus::flat], kTrials * 3 / 4);
}

}  // namespace
}  // namespace pixfuse::test
