// Batches of mixed formats, and regions.
#include <array>
#include <numeric>

#include "support/backend.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

using ::testing::ElementsAre;

/// The device that runs, and the memory that the images lie in.
class MixedBatch : public ::testing::TestWithParam<std::pair<Device, Device>> {
 protected:
  void SetUp() override {
    if (GetParam().first == Device::cuda() && !gpu_obstacle().empty())
      GTEST_SKIP() << gpu_obstacle();
  }

  void add_input(const Format& format, std::int64_t frames = 1) {
    const Canvas& pixels = originals.emplace_back(format, frames);
    pixels.fill_randomly(originals.size());
    copy(pixels.view(), images.emplace_back(format, frames, GetParam().second));
    inputs.push_back(images.back().view());
  }

  static std::vector<int> bytes_of(const Image& image) {
    return samples_of(image.to(Device::cpu()).view());
  }

  [[nodiscard]] std::vector<int> alone(const Pipeline& pipeline, std::size_t input) const {
    return bytes_of(pipeline.run(originals[input].view(), {.device = Device::reference()}));
  }

  const Options options{.device = GetParam().first};
  std::vector<Canvas> originals;
  std::vector<Image> images;
  std::vector<ConstView> inputs;
};

TEST_P(MixedBatch, ResultsThatMatchAreStacked) {
  const Pipeline pipeline =
      Pipeline::parse("rgb | resize short=16 | crop 14 | normalize imagenet | planar");
  Random random(1);
  for (int i = 0; i < 254; ++i) add_input({draw(random, 16, 90), draw(random, 16, 90), 3});
  add_input({31, 50, 1}, 2);
  const std::vector<Image> results = pipeline.run_batch(inputs, options);
  ASSERT_EQ(results.size(), 1U);
  EXPECT_EQ(results[0].frames(), 256);
  EXPECT_EQ(results[0].device(), GetParam().second);
  std::vector<int> expected;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    std::ranges::copy(alone(pipeline, i), std::back_inserter(expected));
  EXPECT_TRUE(bytes_of(results[0]) == expected);
}

TEST_P(MixedBatch, OtherResultsComeOneForEachInput) {
  const Pipeline pipeline = Pipeline::parse("gray | box 3 | threshold otsu");
  add_input({30, 9, 3}, 2);
  add_input({7, 41, 1, Type::u16});
  add_input({30, 9, 3});
  const std::vector<Image> results = pipeline.run_batch(inputs, options);
  ASSERT_EQ(results.size(), 3U);
  std::vector<Image> own;
  std::vector<View> outputs;
  outputs.reserve(results.size());
  for (const Image& result : results)
    outputs.push_back(own.emplace_back(result.format(), result.frames(), result.device()).view());
  pipeline.run_batch(inputs, outputs, options);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_EQ(bytes_of(results[i]), alone(pipeline, i));
    EXPECT_EQ(bytes_of(own[i]), alone(pipeline, i));
  }
}

TEST_P(MixedBatch, FramesCountOnThroughValuesAndOperands) {
  add_input({30, 9}, 2);
  add_input({7, 41});
  std::array<std::uint8_t, 3> levels{10, 20, 30};
  Options with_operand = options;
  with_operand.variables = {{"level", ConstView(levels.data(), {1, 1}, {.frames = 3})}};
  const Pipeline pipeline = Pipeline::parse("crop 1 | multiply 0 | add $level | stats");
  EXPECT_THAT(pipeline.measure_batch(inputs, with_operand).values,
              ElementsAre(10, 10, 10, 0, 20, 20, 20, 0, 30, 30, 30, 0));
}

TEST_P(MixedBatch, RegionsAreLikeCrops) {
  add_input({60, 40, 3});
  const std::array<Region, 3> boxes{{{1, 2, 17, 5}, {-5, 30, 20, 99}, {59, 39, 1, 1}}};
  const std::array crops{"crop 17x5 at=1,2", "crop 15x10 at=0,30", "crop 1 at=59,39"};
  const std::vector<Image> results =
      Pipeline().box(3).run_batch(regions(inputs[0], boxes), options);
  ASSERT_EQ(results.size(), 3U);
  for (std::size_t i = 0; i < crops.size(); ++i)
    EXPECT_EQ(bytes_of(results[i]), alone(Pipeline::parse(crops[i]).box(3), 0));
}

INSTANTIATE_TEST_SUITE_P(On, MixedBatch,
                         ::testing::Values(std::pair{Device(), Device::cpu()},
                                           std::pair{Device::reference(), Device::cpu()},
                                           std::pair{Device::cuda(), Device::cpu()},
                                           std::pair{Device::cuda(), Device::cuda()}),
                         [](const auto& each) {
                           return to_string(each.param.first).substr(0, 4) +
                                  (each.param.second == Device::cpu() ? "_host" : "_device");
                         });

TEST(WrongBatch, IsRefusedBeforeAnyWrite) {
  std::array<std::uint8_t, 64> bytes{};
  std::iota(bytes.begin(), bytes.end(), 0);
  const auto before = bytes;
  const auto at = [&](int index, int width, int channels = 1) {
    return View(&bytes.at(index), {width, 1, channels});
  };
  const std::vector<ConstView> inputs{at(0, 4), at(4, 2, 3)};
  const auto into = [&](const std::vector<View>& outputs) {
    return [=] { Pipeline().gray().run_batch(inputs, outputs); };
  };
  EXPECT_TRUE(refuses(Category::argument, "an output for each input", into({at(20, 4)})));
  EXPECT_TRUE(refuses(Category::argument, "the result is 2x1", into({at(20, 4), at(30, 3)})));
  EXPECT_TRUE(refuses(Category::argument, "overlaps", into({at(20, 4), at(23, 2)})));
  EXPECT_TRUE(refuses(Category::argument, "overlaps", into({at(9, 4), at(30, 2)})));
  EXPECT_TRUE(refuses(Category::pipeline, "input 1: a crop",
                      [&] { return Pipeline::parse("crop 3x1 at=0,0").run_batch(inputs); }));
  EXPECT_TRUE(refuses(Category::argument, "make them alike",
                      [&] { return Pipeline().stats().measure_batch(inputs); }));
  EXPECT_EQ(bytes, before);
  EXPECT_TRUE(Pipeline().run_batch({}).empty());
}

TEST(WrongBatch, ARegionNeedsAPixel) {
  const Canvas frame({10, 10});
  for (const Region& box : {Region{10, 0, 5, 5}, Region{0, -5, 5, 5}, Region{3, 3, -2, 1},
                            Region{INT64_MIN, 0, INT64_MAX, 1}}) {
    EXPECT_TRUE(refuses(Category::argument, "no pixel inside", [&] {
      return regions(frame.view(), {&box, 1});
    }));
  }
  const Canvas planes({.width = 2, .height = 2, .channels = 3, .planar = true});
  EXPECT_TRUE(refuses(Category::argument, "interleave it first",
                      [&] { return regions(planes.view(), {}); }));
}

}  // namespace
}  // namespace pixfuse::test
