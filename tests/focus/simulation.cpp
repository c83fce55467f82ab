#include "focus/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <numbers>
#include <span>

namespace pixfuse::test {
namespace {

constexpr double kWhite = 65535;
constexpr double kReadNoise = 2;   ///< In photons.
constexpr double kHeadroom = 0.6;  ///< The level of white under a steady lamp.
constexpr double kWidestBlur = 12;

std::span<std::uint16_t> samples_in(const ConstView& image) {
  return {reinterpret_cast<std::uint16_t*>(const_cast<std::byte*>(image.data())),
          static_cast<std::size_t>(image.format().width * image.format().height)};
}

std::vector<std::vector<double>> disc(double radius) {
  const int reach = static_cast<int>(std::lround(radius));
  std::vector<std::vector<double>> rows;
  for (int y = -reach; y <= reach; ++y) {
    std::vector<double>& row = rows.emplace_back();
    for (int x = -reach; x <= reach; ++x)
      row.push_back(std::round(256 * std::clamp(radius + 0.5 - std::hypot(x, y), 0.0, 1.0)));
  }
  return rows;
}

AutofocusResult follow(const AutofocusOptions& options, Stage& stage,
                       const std::function<void(Autofocus&)>& grab) {
  Autofocus search(options);
  while (const auto move = search.ask()) {
    EXPECT_GE(move->position, options.low);
    EXPECT_LE(move->position, options.high);
    stage.move_to(move->position);
    if (move->grab) grab(search);
  }
  return search.result();
}

}  // namespace

double Dice::uniform(double low, double high) {
  return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
}

double Dice::log_uniform(double low, double high) {
  return std::exp(uniform(std::log(low), std::log(high)));
}

int Dice::below(std::int64_t count) { return static_cast<int>(engine_() % count); }

/// The sum of four uniform numbers is near enough, and quick.
double Dice::normal() {
  const std::uint64_t bits = engine_();
  const auto sum = static_cast<double>((bits & 0xFFFF) + (bits >> 16 & 0xFFFF) +
                                       (bits >> 32 & 0xFFFF) + (bits >> 48));
  return (sum / 0xFFFF - 2) * std::numbers::sqrt3;
}

std::uint64_t first_trial() {
  const char* seed = std::getenv("PIXFUSE_TEST_FIRST_TRIAL");
  return seed == nullptr ? 0 : std::strtoull(seed, nullptr, 10);
}

Image blank_scene(std::int64_t width, std::int64_t height) {
  Image scene({width, height, 1, Type::u16});
  std::ranges::fill(samples_in(scene), 32768);
  return scene;
}

Image generated_scene(Dice& dice, std::int64_t width, std::int64_t height) {
  Image scene = blank_scene(width, height);
  const auto samples = samples_in(scene);
  for (std::int64_t discs = width * height / 100; discs > 0; --discs) {
    const int radius = static_cast<int>(dice.log_uniform(1, 20));
    const std::int64_t cx = dice.below(width);
    const std::int64_t cy = dice.below(height);
    const auto level = static_cast<std::uint16_t>(dice.uniform(0.2, 0.8) * kWhite);
    for (std::int64_t y = std::max(cy - radius, 0L); y <= std::min(cy + radius, height - 1); ++y) {
      for (std::int64_t x = std::max(cx - radius, 0L); x <= std::min(cx + radius, width - 1); ++x) {
        if ((x - cx) * (x - cx) + (y - cy) * (y - cy) <= std::int64_t{radius} * radius)
          samples[y * width + x] = level;
      }
    }
  }
  return scene;
}

Image scene_from(const Image& photo, Dice& dice) {
  static const Pipeline kPrepare = Pipeline::parse("gray | convert u16 | resize 160x120");
  static const Pipeline kDetail = Pipeline::parse("gray | absdiff (box 5) | stats");
  while (true) {
    const Format format = photo.format();
    const Region box{dice.below(format.width - 320), dice.below(format.height - 240), 320, 240};
    Image scene = kPrepare.run(regions(photo, {&box, 1}).front());
    if (kDetail.measure(scene).at("mean[0]") > 0.005 * kWhite) return scene;
  }
}

std::vector<Image> public_photos() {
  const auto data = std::filesystem::path(PIXFUSE_SOURCE_DIR).parent_path() / "shared" / "data";
  std::vector<Image> photos;
  if (!std::filesystem::is_directory(data)) return photos;
  for (const char* name :
       {"photos/kodim03.png", "photos/kodim05.png", "photos/kodim23.png",
        "jpeg/camera/casio-exs1-420-restart-dark.jpg", "jpeg/camera/nokia-3110c-440-restart.jpg",
        "jpeg/camera/olympus-ep3-422-restart.jpg", "jpeg/camera/samsung-j327-420-orientation6.jpg",
        "jpeg/orientation/Landscape_1.jpg"}) {
    photos.push_back(read(data / name));
  }
  return photos;
}

Image defocused(const Image& scene, const Optics& optics, double distance) {
  const double spread = optics.spread * (distance > 0 ? optics.aberration : 1);
  const double blur = std::min(spread * std::abs(distance), kWidestBlur);
  // A disc's deviation is half its radius. One that is smaller than a pixel would not blur at all.
  if (optics.hard_edged)
    return Pipeline().gaussian(optics.softness).convolve(disc(std::hypot(2 * blur, 1))).run(scene);
  return Pipeline().gaussian(std::hypot(optics.softness, blur)).run(scene);
}

Sensor random_sensor(Dice& dice) {
  return {.photons = dice.log_uniform(100, 20000),
          .flicker = dice.uniform(0, 0.08),
          .drift = dice.uniform(0, 0.05),
          .hot_pixels = dice.below(11)};
}

SimulatedCamera::SimulatedCamera(const Sensor& sensor, Dice& dice)
    : sensor_(sensor), dice_(&dice), phase_(dice.uniform(0, 2 * std::numbers::pi)) {
  for (int i = 0; i < sensor.hot_pixels; ++i) hot_places_.push_back(dice.uniform(0, 1));
}

Image SimulatedCamera::shoot(const Image& light) {
  phase_ += 0.3;
  const double lamp = 1 + sensor_.flicker * dice_->normal() +
                      std::numbers::sqrt2 * sensor_.drift * std::sin(phase_);
  const double stray = dice_->uniform(0, sensor_.stray_light);
  const double gain = kHeadroom * kWhite / sensor_.photons;
  Image frame = light.to(Device::cpu());
  const auto samples = samples_in(frame);
  for (std::uint16_t& sample : samples) {
    const double expected = (sample / kWhite * lamp + stray) * sensor_.photons;
    const double counted =
        expected + std::sqrt(expected + kReadNoise * kReadNoise) * dice_->normal();
    sample = static_cast<std::uint16_t>(std::clamp(counted * gain, 0.0, kWhite));
  }
  for (const double place : hot_places_)
    samples[static_cast<std::size_t>(place * static_cast<double>(samples.size()))] = 65535;
  return frame;
}

AutofocusResult drive(const AutofocusOptions& options, Stage& stage,
                      const std::function<double(double)>& score_at) {
  return follow(options, stage, [&](Autofocus& search) { search.tell(score_at(stage.lens())); });
}

AutofocusResult drive_camera(const AutofocusOptions& options, Stage& stage,
                             const std::function<Image(double)>& frame_at) {
  FocusSweep sweep;
  return follow(options, stage, [&](Autofocus& search) {
    const Image frame = frame_at(stage.lens());
    search.tell(sweep, frame);
  });
}

void OnScenes::SetUp() {
  if (!GetParam()) return;
  photos_ = public_photos();
  if (photos_.empty()) GTEST_SKIP() << "the public test data is not in ../shared/data";
}

Image OnScenes::scene(Dice& dice) const {
  if (photos_.empty()) return generated_scene(dice);
  return scene_from(photos_[dice.below(std::ssize(photos_))], dice);
}

}  // namespace pixfuse::test
