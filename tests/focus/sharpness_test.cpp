#include <cstring>

#include "focus/simulation.hpp"

namespace pixfuse::test {
namespace {

Image photo(std::uint64_t seed) {
  Dice dice(seed);
  const Image scene = generated_scene(dice, 1000, 600);
  return Pipeline().gaussian(0.5).run(scene);
}

double score_after(const std::string& steps, const Image& image) {
  const Image changed = Pipeline::parse(steps).run(image);
  return sharpness(changed).score;
}

TEST(Sharpness, FallsWithBlur) {
  const Image image = photo(1);
  EXPECT_GT(sharpness(image).score, 3);
  EXPECT_LT(score_after("gaussian 1", image), sharpness(image).score);
  EXPECT_LT(score_after("gaussian 2", image), 2);
}

TEST(Sharpness, IgnoresExposureTypeAndResolution) {
  const Image image = photo(2);
  const double score = sharpness(image).score;
  for (const char* steps :
       {"multiply 0.05", "convert u8 | rgb", "rotate 90", "resize scale=3 filter=lanczos"}) {
    EXPECT_NEAR(score_after(steps, image), score, 0.05 * score) << steps;
  }
}

TEST(Sharpness, FindsASmallSubjectOnABlurredBackground) {
  const Image subject = photo(3);
  Image image = Pipeline().gaussian(6).run(subject);
  for (int y = 300; y < 450; ++y)
    std::memcpy(image.view().row(y) + 1200, subject.view().row(y) + 1200, 400);
  const auto [score, box] = sharpness(image);
  EXPECT_GT(score, 0.7 * sharpness(subject).score);
  EXPECT_GT(score, score_after("gaussian 1", subject));
  EXPECT_TRUE(box.x + box.width > 600 && box.x < 800 && box.y + box.height > 300 && box.y < 450);
}

TEST(Sharpness, TakesANoisySkyForNoDetail) {
  const Image sharp = photo(4);
  const Image sky = blank_scene(1000, 600);
  Image light = sharp.to(Device::cpu());
  std::memcpy(light.view().data(), sky.view().data(), sky.format().frame_bytes() / 2);
  Dice dice(4);
  const Image noisy = SimulatedCamera({}, dice).shoot(Pipeline().gaussian(2).run(light));
  EXPECT_LT(sharpness(noisy).score, 3);
}

TEST(Sharpness, IsZeroWithNoContrast) {
  for (const auto& [width, height] : {std::pair(1, 1), {3, 2}, {5000, 1}, {333, 777}}) {
    const Image blank = blank_scene(width, height);
    EXPECT_EQ(score_after("multiply 0.77", blank), 0) << width << 'x' << height;
  }
}

TEST(Sharpness, RefusesABatch) {
  const Image batch({8, 8}, 2);
  EXPECT_THROW(sharpness(batch), Error);
}

}  // namespace
}  // namespace pixfuse::test
