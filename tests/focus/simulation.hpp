// A simulated microscope: scenes, defocus, and a camera with the faults of a real one.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "pixfuse/pixfuse.hpp"

namespace pixfuse::test {

/// Gives the same numbers with any standard library, which its distributions do not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  double uniform(double low, double high);
  double log_uniform(double low, double high);
  /// From 0 up to `count`, which is left out.
  int below(std::int64_t count);
  double normal();

 private:
  std::mt19937_64 engine_;
};

/// The seed of a test's first trial: `PIXFUSE_TEST_FIRST_TRIAL`, or else 0.
std::uint64_t first_trial();

/// Overlapping discs of many sizes, which have the statistics of a photo. Gray, in `u16`.
Image generated_scene(Dice& dice, std::int64_t width = 160, std::int64_t height = 120);
Image blank_scene(std::int64_t width = 160, std::int64_t height = 120);
/// A piece of a photo, as `generated_scene` gives. It avoids bare sky.
Image scene_from(const Image& photo, Dice& dice);

/// Those of the public test data; none if that is absent.
std::vector<Image> public_photos();

struct Optics {
  double softness = 0.6;    ///< The deviation of the blur in focus, in pixels.
  double spread = 1;        ///< What it gains for each unit of defocus.
  double aberration = 1;    ///< How many times faster it grows above focus than below.
  bool hard_edged = false;  ///< A disc, as a camera lens gives, instead of a Gaussian.
};

Image defocused(const Image& scene, const Optics& optics, double distance);

struct Sensor {
  double photons = 2000;   ///< In a white pixel.
  double flicker = 0;      ///< The lamp's deviation from frame to frame, as a share.
  double drift = 0;        ///< The same, for a slow wave.
  double stray_light = 0;  ///< The most that is added to a frame, as a share of white.
  int hot_pixels = 0;
};

/// From dim to bright, with up to 8% of flicker and a hot pixel in 2,000.
Sensor random_sensor(Dice& dice);

class SimulatedCamera {
 public:
  SimulatedCamera(const Sensor& sensor, Dice& dice);

  /// A `u16` frame, with shot noise and read noise.
  Image shoot(const Image& light);

 private:
  Sensor sensor_;
  Dice* dice_;
  std::vector<double> hot_places_;  ///< As shares of the frame's pixels.
  double phase_;
};

/// The lens follows the motor only once the slack is taken up.
class Stage {
 public:
  Stage(double position, double slack) : lens_(position), slack_(slack) {}

  void move_to(double motor) { lens_ = std::clamp(lens_, motor - slack_ / 2, motor + slack_ / 2); }
  [[nodiscard]] double lens() const { return lens_; }

 private:
  double lens_;
  double slack_;
};

/// Runs a search, and fails the test if a move leaves the range. `score_at` takes the lens
/// position.
AutofocusResult drive(const AutofocusOptions& options, Stage& stage,
                      const std::function<double(double)>& score_at);

/// The same, with frames that the measure `auto` scores.
AutofocusResult drive_camera(const AutofocusOptions& options, Stage& stage,
                             const std::function<Image(double)>& frame_at);

/// Runs a test on generated scenes, and again on public photos, where those are at hand.
class OnScenes : public ::testing::TestWithParam<bool> {
 protected:
  void SetUp() override;
  [[nodiscard]] Image scene(Dice& dice) const;

 private:
  std::vector<Image> photos_;
};

inline std::string scenes_name(const ::testing::TestParamInfo<bool>& real) {
  return real.param ? "photos" : "generated";
}

}  // namespace pixfuse::test
