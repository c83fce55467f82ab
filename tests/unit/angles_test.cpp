// The series for a turn's sine and cosine, against the C library's in a wider type.
#include "primitives/scalar/angles.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace pixfuse::test {
namespace {

bool is_nearest(double degrees) {
  const double angle = degrees * scalar::kPi / 180;
  const scalar::Direction direction = scalar::direction_of(angle);
  const long double wide = angle;
  // The wider type is itself a little off, so near a tie either neighbour counts.
  const auto is_near = [](double value, long double exact) {
    return std::abs(value - exact) <= 0.502L * std::abs(std::nexttoward(value, exact) - value) ||
           value == exact;
  };
  return is_near(direction.sine, std::sin(wide)) && is_near(direction.cosine, std::cos(wide));
}

TEST(Angles, GiveTheNearestDoubles) {
  for (int tenths = -3600; tenths <= 3600; ++tenths)
    ASSERT_TRUE(is_nearest(tenths / 10.0)) << tenths;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < 100'000; ++i) {
    const double degrees = std::uniform_real_distribution(-360.0, 360.0)(random);
    ASSERT_TRUE(is_nearest(degrees)) << degrees;
  }
}

TEST(Angles, AreExactForQuarterTurns) {
  const scalar::Direction back = scalar::direction_in_degrees(-450);
  EXPECT_EQ(back.cosine, 0);
  EXPECT_EQ(back.sine, -1);
  EXPECT_EQ(scalar::direction_in_degrees(30).sine, 0.49999999999999994);
}

}  // namespace
}  // namespace pixfuse::test
