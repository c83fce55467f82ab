// Each way that the GPU divides, against exact division.
#include "cuda/stages/quotient.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <map>

#include "core/numbers.hpp"
#include "support/canvas.hpp"

namespace pixfuse::test {
namespace {

using Wide = std::int64_t;

/// One lane of cuda/kernels/quotient.hpp, with its wrapping 32-bit arithmetic.
int divide(const cuda::Quotient& quotient, Wide sum) {
  const auto& [addend, multiplier, shift] = quotient.divisor;
  const std::string_view type = quotient.type;
  if (type == "Undivided") return std::clamp(static_cast<int>(sum), 0, 255);
  if (type == "Rounded") {
    const float product =
        std::bit_cast<float>(static_cast<int>(sum)) * std::bit_cast<float>(multiplier);
    return product > 0 ? std::min(std::bit_cast<int>(product), 255) : 0;
  }
  if (type == "Shift") return std::clamp(static_cast<int>(sum + addend) >> shift, 0, 255);
  const auto high = static_cast<int>((Wide{static_cast<int>(sum)} * multiplier + addend) >> 32);
  return std::clamp(type == "Reciprocal<true>" ? high >> shift : high, 0, 255);
}

Linear window(Taps taps, Wide bias, Wide divisor) {
  return {Reach::centred(static_cast<int>(taps.size()), 1), {}, Dense{taps}, bias, divisor};
}

/// A rounding error first shows on either side of a step in the result, or at an end of the range.
::testing::AssertionResult is_exact(const cuda::Quotient& quotient, const Linear& linear) {
  SumRange range = sum_range(linear, 255);
  if (linear.absolute) range = {0, std::max(range.greatest, -range.least)};
  std::vector<Wide> sums{range.least, range.greatest};
  for (Wide level = -1; level <= 257; ++level) {
    const Wide step = level * linear.divisor - linear.bias;
    sums.insert(sums.end(), {step - 1, step});
  }
  for (const Wide sum : sums) {
    if (sum < range.least || sum > range.greatest) continue;
    const Wide exact = std::clamp<Wide>(floor_div(sum + linear.bias, linear.divisor), 0, 255);
    if (divide(quotient, sum) != exact) {
      return ::testing::AssertionFailure()
             << quotient.type << " gives " << divide(quotient, sum) << " for (" << sum << " + "
             << linear.bias << ") / " << linear.divisor;
    }
  }
  return ::testing::AssertionSuccess();
}

TEST(Quotient, IsExactForRandomWindows) {
  Random random(13);
  const auto up_to_bits = [&](int bits) { return draw(random, 1, 1 << draw(random, 0, bits)); };
  std::map<std::string, int> uses;
  for (int trial = 0; trial < 40'000; ++trial) {
    const Wide positive = up_to_bits(24);
    const Wide negative = draw(random, 0, 1) == 0 ? 0 : -up_to_bits(24);
    const Wide divisor = draw(random, 0, 1) == 0 ? positive : up_to_bits(30);
    const Wide offset = draw(random, 0, 1) == 0 ? 0 : draw(random, -300, 300);
    Linear linear = window({positive, negative}, offset * divisor + divisor / 2, divisor);
    linear.absolute = draw(random, 0, 1) == 0;
    if (const auto quotient = cuda::plan_quotient(linear)) {
      ++uses[quotient->type];
      ASSERT_TRUE(is_exact(*quotient, linear));
    }
  }
  EXPECT_EQ(uses.size(), 5U);
  for (const char* type :
       {"Undivided", "Rounded", "Shift", "Reciprocal<false>", "Reciprocal<true>"}) {
    EXPECT_GT(uses[type], 500) << type;
  }
}

TEST(Quotient, ServesEveryBoxThatATileCanHold) {
  for (Wide side = 1; side <= 257; ++side) {
    const Linear box = window({side * side}, side * side / 2, side * side);
    const auto quotient = cuda::plan_quotient(box);
    ASSERT_TRUE(quotient) << side;
    EXPECT_TRUE(is_exact(*quotient, box));
  }
}

TEST(Quotient, RoundsByAFloatForEveryDivisorThatItClaims) {
  for (Wide divisor = 2; divisor <= 1 << 14; ++divisor) {
    const Linear linear = window({8'000'000, -8'000'000}, divisor / 2, divisor);
    const auto quotient = cuda::plan_quotient(linear);
    ASSERT_TRUE(quotient);
    ASSERT_STREQ(quotient->type, "Rounded");
    ASSERT_TRUE(is_exact(*quotient, linear));
  }
}

TEST(Quotient, DeclinesWhatOutgrows32Bits) {
  constexpr Wide kLargestTap = INT32_MAX / 255;
  EXPECT_TRUE(cuda::plan_quotient(window({kLargestTap}, 0, 1)));
  EXPECT_FALSE(cuda::plan_quotient(window({kLargestTap + 1}, 0, 1)));
  EXPECT_FALSE(cuda::plan_quotient(window({-kLargestTap - 1}, 0, 1)));
  EXPECT_FALSE(cuda::plan_quotient(window({kLargestTap}, 255, 1)));
  EXPECT_FALSE(cuda::plan_quotient(window({1}, 0, Wide{1} << 31)));
}

}  // namespace
}  // namespace pixfuse::test
