#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

#include "focus/simulation.hpp"

namespace pixfuse::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Property;
using ::testing::Throws;

auto refusal(const std::string& words) {
  return Throws<Error>(Property(&Error::what, HasSubstr(words)));
}

/// Eleven frames of 160x120, whose left half is sharp in frame 3 and whose right half in frame 7.
Image two_depths() {
  Dice dice(1);
  const Image scene = generated_scene(dice);
  Image stack(scene.format(), 11);
  for (int i = 0; i < 11; ++i) {
    const View frame = stack.view().frame(i);
    const Image left = defocused(scene, {}, i - 3);
    const Image right = defocused(scene, {}, i - 7);
    copy(right, frame);
    for (int y = 0; y < 120; ++y) std::memcpy(frame.row(y), left.view().row(y), 160);
  }
  return stack;
}

TEST(Sweep, GivesTheScoresOfTheFocusStep) {
  const Image stack = two_depths();
  EXPECT_EQ(best_focus(stack).scores, Pipeline::parse("focus").measure(stack).values);
  EXPECT_EQ(best_focus(stack, {.measure = "smoothed sigma=2", .pre = Pipeline().median(3)}).scores,
            Pipeline::parse("median 3 | focus sigma=2").measure(stack).values);
}

TEST(Sweep, ScoresARegionInTheFramesOwnPixels) {
  const Image stack = two_depths();
  const Region left{0, 0, 70, 120};
  EXPECT_EQ(best_focus(stack, {.region = left}).best, 3);
  EXPECT_EQ(best_focus(stack, {.region = Region{90, -5, 1000, 1000}}).best, 7);
  for (const char* steps : {"flip horizontal", "resize scale=0.5", "rotate 90", "pad 100"})
    EXPECT_EQ(best_focus(stack, {.pre = Pipeline::parse(steps), .region = left}).best, 3) << steps;

  const FocusSweep halved({.pre = Pipeline::parse("resize scale=0.5"), .region = left});
  EXPECT_EQ(halved.scored_part(stack.view().frame(0)).format(), (Format{35, 60, 1, Type::u16}));
}

TEST(Sweep, JudgesEachCell) {
  FocusSweep sweep({.columns = 2, .rows = 2});
  const Image stack = two_depths();
  sweep.add(stack);
  std::vector<std::int64_t> best;
  for (const FocusResult& cell : sweep.cells()) best.push_back(cell.best);
  EXPECT_THAT(best, ::testing::ElementsAre(3, 7, 3, 7));
}

TEST(Sweep, KeepsThePlaceOfALostFrame) {
  const Image stack = two_depths();
  FocusSweep sweep({.columns = 2});
  for (int i = 0; i < 11; ++i) {
    if (i == 1) {
      sweep.skip();
    } else {
      sweep.add(stack.view().frame(i));
    }
  }
  EXPECT_TRUE(std::isnan(sweep.result().scores[1]));
  EXPECT_EQ(sweep.cells()[1].best, 7);
}

TEST(Sweep, TakesPlanarFramesAndFramesOfAnySize) {
  Dice dice(2);
  FocusSweep sweep({.region = Region{5, 5, 500, 500}});
  for (int i = 0; i < 7; ++i) {
    const Image scene = generated_scene(dice, 150 + 7 * i, 120 + i);
    const Image frame = Pipeline().rgb().planar().run(defocused(scene, {}, i - 4));
    sweep.add(frame);
  }
  EXPECT_EQ(sweep.result().best, 4);
}

TEST(Sweep, IsNotMisledByStrayLight) {
  int right_by_default = 0;
  int right_by_smoothed = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Dice dice(seed);
    const Image scene = generated_scene(dice);
    SimulatedCamera camera({.stray_light = 0.15}, dice);
    FocusSweep automatic;
    FocusSweep smoothed({.measure = "smoothed"});
    for (int i = 0; i < 15; ++i) {
      const Image frame = camera.shoot(defocused(scene, {.spread = 0.6}, i - 7));
      automatic.add(frame);
      smoothed.add(frame);
    }
    right_by_default += automatic.result().best == 7 ? 1 : 0;
    right_by_smoothed += smoothed.result().best == 7 ? 1 : 0;
  }
  EXPECT_GE(right_by_default, 39);
  EXPECT_LE(right_by_smoothed, 30) << "the trial is too easy to show anything";
}

TEST(Sweep, TakesNoHillFromALampThatDimsOverAnEmptyField) {
  Dice dice(3);
  SimulatedCamera camera({}, dice);
  const Image field = blank_scene(400, 400);
  FocusSweep automatic;
  FocusSweep smoothed({.measure = "smoothed"});
  for (int i = 0; i < 21; ++i) {
    const Image light = Pipeline().multiply(0.3 + 0.007 * (i - 10) * (i - 10)).run(field);
    const Image frame = camera.shoot(light);
    automatic.add(frame);
    smoothed.add(frame);
  }
  EXPECT_EQ(smoothed.result().status, FocusStatus::ok) << "the trial shows nothing";
  EXPECT_EQ(automatic.result().status, FocusStatus::weak);
}

TEST(Sweep, LeadsASearchThroughStrayLight) {
  int right_by_frames = 0;
  int right_by_scores = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Dice dice(seed);
    const Image scene = generated_scene(dice);
    SimulatedCamera camera({.stray_light = 0.15}, dice);
    const double truth = dice.uniform(-40, 40);
    const auto frame = [&](double lens) {
      return camera.shoot(defocused(scene, {.spread = 0.3}, lens - truth));
    };
    const auto score = [&](double lens) {
      const Image one = frame(lens);
      return FocusSweep().add(one);
    };
    Stage stage(0, 0);
    const AutofocusOptions range{.low = -50, .high = 50};
    right_by_frames += std::abs(drive_camera(range, stage, frame).position - truth) <= 0.5 ? 1 : 0;
    right_by_scores += std::abs(drive(range, stage, score).position - truth) <= 0.5 ? 1 : 0;
  }
  EXPECT_GE(right_by_frames, 19);
  EXPECT_LE(right_by_scores, 15) << "the trial is too easy to show anything";
}

TEST(Sweep, RefusesWhatItCannotScore) {
  const Image frame = blank_scene();
  EXPECT_THAT([] { FocusSweep({.measure = "ratoi"}); }, refusal("ratio"));
  EXPECT_THAT([] { FocusSweep({.measure = "ratio grid=2x2"}); }, refusal("more than a measure"));
  EXPECT_THAT([] { FocusSweep({.pre = Pipeline().stats()}); }, refusal("end in a measurement"));
  EXPECT_THAT([] { FocusSweep({.region = Region{1, 1, 0, 5}}); }, refusal("at least 1"));
  EXPECT_THAT([] { FocusSweep({.columns = 0}); }, refusal("grid"));
  EXPECT_THAT([] { return FocusSweep().result(); }, refusal("at least one frame"));
  const FocusOptions outside{.region = Region{160, 0, 5, 5}};
  EXPECT_THAT([&] { best_focus(frame, outside); }, refusal("outside the 160x120 frame"));
}

TEST(Sweep, GivesTheSameOnAGpu) {
  const std::vector<DeviceInfo> found = devices();
  if (found.size() < 2 || !found[1].usable) GTEST_SKIP() << "there is no GPU";
  const Image stack = two_depths();
  const Image on_gpu = stack.to(Device::cuda());
  const FocusOptions options{.pre = Pipeline().median(3), .region = Region{3, 5, 70, 100}};
  EXPECT_EQ(best_focus(on_gpu, options).scores, best_focus(stack, options).scores);
  const double expected = sharpness(stack.view().frame(3)).score;
  EXPECT_NEAR(sharpness(on_gpu.view().frame(3)).score, expected, expected * 1e-6);
}

}  // namespace
}  // namespace pixfuse::test
