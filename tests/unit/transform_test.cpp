// The matrix from a pipeline's input to its result.
#include <array>

#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;
using Nine = std::array<double, 9>;

auto is_near(const Nine& matrix) { return Pointwise(DoubleNear(1e-9), matrix); }

Nine transform(const char* pipeline) {
  return Pipeline::parse(pipeline).transform({1920, 1080, 3});
}

TEST(Transform, FollowsEachGeometryStep) {
  const double third = 1.0 / 3;
  EXPECT_THAT(transform("resize 640 fit=pad"),
              is_near({third, 0, -third, 0, third, 140 - third, 0, 0, 1}));
  EXPECT_THAT(transform("resize scale=2 filter=nearest"), is_near({2, 0, 0.5, 0, 2, 0.5, 0, 0, 1}));
  EXPECT_THAT(transform("flip horizontal | crop 9 at=3,4"),
              is_near({-1, 0, 1916, 0, 1, -4, 0, 0, 1}));
  EXPECT_THAT(transform("rotate 90"), is_near({0, -1, 1079, 1, 0, 0, 0, 0, 1}));
  EXPECT_THAT(transform("perspective 1,2,3,0,5,6,0.5,0,1"), is_near({1, 2, 3, 0, 5, 6, 0.5, 0, 1}));
}

TEST(Transform, IgnoresOperandsAndMeasurements) {
  EXPECT_THAT(transform("pad 2,3 | add (flip vertical) | box 4 | focus"),
              is_near({1, 0, 2, 0, 1, 3, 0, 0, 1}));
}

TEST(Transform, SaysWhereASpotLands) {
  const Pipeline pipeline = Pipeline::parse(
      "gaussian 2 | flip vertical | resize 150x100 | rotate 25 expand=true | crop 140 | translate "
      "1.5,-3");
  std::vector<float> dark(std::size_t{80} * 60);
  dark[25 * 80 + 47] = 1;
  const ConstView input(dark.data(), {80, 60, 1, Type::f32});
  const Image result = pipeline.run(input, {.device = Device::reference()});
  const auto* samples = reinterpret_cast<const float*>(result.view().data());
  double mass = 0;
  double x = 0;
  double y = 0;
  for (int row = 0; row < 140; ++row) {
    for (int column = 0; column < 140; ++column, ++samples) {
      mass += *samples;
      x += double{*samples} * column;
      y += double{*samples} * row;
    }
  }
  const Nine matrix = pipeline.transform(input.format());
  EXPECT_NEAR(x / mass, matrix[0] * 47 + matrix[1] * 25 + matrix[2], 0.02);
  EXPECT_NEAR(y / mass, matrix[3] * 47 + matrix[4] * 25 + matrix[5], 0.02);
}

}  // namespace
}  // namespace pixfuse::test
