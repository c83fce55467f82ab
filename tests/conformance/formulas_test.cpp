// Pixel programs on each back end, against the reference. tests/peers holds that to NumPy.
#include "conformance/backends.hpp"
#include "core/fail.hpp"
#include "support/random_cases.hpp"
#include "support/random_formulas.hpp"

namespace pixfuse::test {
namespace {

class Formulas : public OnEachBackend {};

TEST_P(Formulas, EveryOperationOnOddFloats) {
  for (const char* formula :
       {"v0 + v1, v0 - v1, v0 * v1, v0 / v1", "v0 % v1, -v0, abs(v0), v0 * 1e9 % v1",
        "min(v0, v1), max(v0, v1), floor(v0 * 9), ceil(v0 * 9)",
        "round(v0 * 9), sqrt(v0), exp(v0 * 99), log(v0)",
        "pow(v0, v1), pow(v0, round(v1 * 5)), atan2(v0, v1), atan2(-v0, v1 - 0.5)",
        "sin(v0 * 9), cos(v0 * 9), sin(exp(v0 * 88)), cos(exp(v0 * 88))",
        "v0 < v1, v0 >= v1, v0 == v1, v0 != v1", "v0 && v1, v0 || v1, !v0, v0 ? v1 : 2"}) {
    Case test{concat("expr \"", formula, '"'), Kind{2, Type::f32}.sized(301, 37)};
    test.oddities = Oddities::some;
    EXPECT_TRUE(conforms(GetParam(), test));
  }
}

TEST_P(Formulas, AFalsehoodKeepsTheSignOfItsZero) {
  const auto of_zero_and_one = [&](const char* formula) {
    return result_of(GetParam(), concat("expr \"", formula, '"'), Kind{1}.sized(2, 1), {0, 1});
  };
  using Samples = std::vector<double>;
  // Dividing by 0 gives infinity, which saturates. By -0 it gives the opposite.
  EXPECT_EQ(of_zero_and_one("9 / ceil(v > 0)"), (Samples{255, 9}));
  EXPECT_EQ(of_zero_and_one("-9 / -(v > 0)"), (Samples{255, 9}));
  EXPECT_EQ(of_zero_and_one("-9 / -!v"), (Samples{9, 255}));
  EXPECT_EQ(of_zero_and_one("-9 / (((v && v) - !v) * (v && v))"), (Samples{255, 0}));
}

TEST_P(Formulas, APixelKnowsItsPlaceAmongOtherSteps) {
  for (const char* pipeline :
       {"expr \"v + x - 2 * y\"", "expr \"(x + 3 * y) % 256\" | box 5 border=wrap",
        "flip horizontal | expr \"v0 + x, y, height\" | translate 7,-3 | dilate 3",
        "box 3 | expr \"r - g + x\" | dilate 3 | stats",
        "resize scale=0.7 | expr \"v * y / height\" | planar"}) {
    EXPECT_TRUE(conforms_at_all_sizes(GetParam(), pipeline, 3));
    EXPECT_TRUE(conforms(GetParam(), {pipeline, Kind{3}.sized(3, 700)}));  // it runs sideways
  }
}

TEST_P(Formulas, SeveralImagesOfAnyTypes) {
  for (const char* pipeline : {"expr \"v * $gray / 255 + $real - $like\" type=f16",
                               "box 3 | expr \"$like.b, $gray, $real.r * g\" type=u16",
                               "expr \"v - $like\"", "expr \"$gray\""}) {
    EXPECT_TRUE(conforms_at_all_sizes(GetParam(), pipeline, {3, Type::u16, ChannelOrder::bgr}));
  }
}

// On the CPU, only so large an image of 16 bits gets a table.
TEST_P(Formulas, ALongOneOnEverySampleOfALargeImage) {
  const Format format{.width = 1100, .height = 480, .channels = 2, .type = Type::u16};
  EXPECT_TRUE(conforms(GetParam(), {"expr \"(v % 1000)^1.5 + 7\"", format}));
}

TEST_P(Formulas, RandomOnes) {
  for (const int seed : chain_seeds(40)) {
    Random random(seed);
    const Kind kind{draw(random, 1, 4), pick(random, std::vector{Type::u8, Type::u16, Type::f32})};
    const Format format = kind.sized(draw(random, 1, 700), 9);
    Case test{random_expr(random, format, {"$gray", "$real"}), format};
    test.oddities = Oddities::some;
    ASSERT_TRUE(conforms(GetParam(), test)) << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Formulas, ::testing::ValuesIn(fast_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
