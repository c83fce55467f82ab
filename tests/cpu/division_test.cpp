// Division by a reciprocal, against the real thing.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/numbers.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/stages/rows/buffer.hpp"
#include "support/canvas.hpp"

namespace pixfuse::cpu {
namespace {

template <class Sum, class T = u8>
::testing::AssertionResult divides_exactly(const std::vector<Index>& sums, Index bias,
                                           Index divisor) {
  const auto [least, greatest] = std::minmax_element(sums.begin(), sums.end());
  if (!Division<Sum>::serves({*least, *greatest}, bias, divisor)) {
    return ::testing::AssertionFailure() << "bias " << bias << " over " << divisor << " is refused";
  }
  const Index count = std::ssize(sums);
  Buffer<Sum> in;
  Buffer<T> out;
  std::copy(sums.begin(), sums.end(), in.reserve(count));
  std::vector<T> expected;
  for (const Index sum : sums)
    expected.push_back(std::clamp<Index>(floor_div(sum + bias, divisor), 0, scalar::kMax<T>));

  for (const Kernels& kernels : supported_kernels()) {
    kernels.get<QuotientKernels<Sum, T>>().divide(in.data(), Division<Sum>::by(divisor, bias),
                                                  out.reserve(count), count);
    const auto wrong = std::mismatch(expected.begin(), expected.end(), out.data()).first;
    if (wrong == expected.end()) continue;
    return ::testing::AssertionFailure()
           << kernels.instruction_set << ": (" << sums[wrong - expected.begin()] << " + " << bias
           << ") / " << divisor;
  }
  return ::testing::AssertionSuccess();
}

/// Both ends of a range, and both sides of every step in the quotient that shows in a sample. A
/// reciprocal that errs anywhere errs at one of these.
std::vector<Index> sums_around_steps(Index least, Index greatest, Index bias, Index divisor,
                                     Index white = 255) {
  std::vector<Index> sums{least, greatest};
  for (Index quotient = 0; quotient <= white + 1; ++quotient) {
    const Index step = quotient * divisor - bias;
    if (step > greatest) break;
    if (step > least) sums.insert(sums.end(), {step - 1, step});
  }
  return sums;
}

TEST(Division, EveryDivisorOf16Bits) {
  for (Index divisor = 1; divisor <= UINT16_MAX; ++divisor) {
    for (const Index bias : {divisor / 2, Index{-1}}) {
      const auto sums = sums_around_steps(0, UINT16_MAX - 1 - bias, bias, divisor);
      ASSERT_TRUE(divides_exactly<u16>(sums, bias, divisor));
    }
  }
}

TEST(Division, EverySumOf16BitsWithANegativeBias) {
  std::vector<Index> sums(UINT16_MAX + 1);
  std::iota(sums.begin(), sums.end(), 0);
  for (const Index bias : {-1, -1020, -65'535, -65'536, -1'000'000}) {
    for (const Index divisor : {1, 2, 7, 121}) {
      EXPECT_TRUE(divides_exactly<u16>(sums, bias, divisor));
    }
  }
}

TEST(Division, DivisorsOfEveryLengthUpTo31Bits) {
  test::Random random(1);
  for (int bits = 0; bits < 31; ++bits) {
    const Index least = Index{1} << bits;
    std::vector<Index> divisors{least, std::min(least + 1, 2 * least - 1), 2 * least - 1};
    for (int i = 0; i < 40; ++i) divisors.push_back(least + static_cast<Index>(random() % least));
    for (const Index divisor : divisors) {
      const Index bias = test::draw(random, -100'000, 100'000);
      const auto sums = sums_around_steps(INT32_MIN - bias, INT32_MAX - bias, bias, divisor);
      ASSERT_TRUE(divides_exactly<u32>(sums, bias, divisor));
    }
  }
}

TEST(Division, EveryDivisorThatFloatsServe) {
  for (Index divisor = 1; divisor <= (1 << 14) + 1; ++divisor) {
    const auto sums = sums_around_steps(INT32_MIN, INT32_MAX, 0, divisor);
    ASSERT_TRUE(divides_exactly<u32>(sums, 0, divisor));
  }
}

TEST(Division, WideSums) {
  constexpr Index kHuge = Index{1} << 60;
  for (const Index divisor : {Index{1}, Index{1'000'003}, (Index{1} << 44) - 1}) {
    EXPECT_TRUE(divides_exactly<u64>(sums_around_steps(-kHuge, kHuge, -5, divisor), -5, divisor));
  }
}

TEST(Division, ToSamplesOf16Bits) {
  constexpr Index kMostInDouble = (Index{1} << 49) - 1;
  for (const Index divisor :
       {Index{1}, Index{49}, Index{32'767}, Index{1} << 32, (Index{1} << 33) - 3}) {
    const auto up_to = [&](Index most) {
      return sums_around_steps(-most, most, -5, divisor, 65'535);
    };
    EXPECT_TRUE((divides_exactly<f64, u16>(up_to(kMostInDouble), -5, divisor)));
    EXPECT_TRUE((divides_exactly<u64, u16>(up_to(Index{1} << 60), -5, divisor)));
    if (divisor <= INT32_MAX) {
      EXPECT_TRUE((divides_exactly<u32, u16>(up_to(INT32_MAX - 5), -5, divisor)));
    }
  }
}

TEST(Division, RefusesWhatWouldOverflow) {
  EXPECT_FALSE(Division<f64>::serves({0, Index{1} << 49}, 0, 1));
  EXPECT_FALSE(Division<u16>::serves({0, 65'535}, 0, 1));
  EXPECT_FALSE(Division<u16>::serves({-40'000, 40'000}, 0, 1));
  EXPECT_FALSE(Division<u16>::serves({0, 255}, 0, 65'536));
  EXPECT_FALSE(Division<u32>::serves({0, INT32_MAX}, 1, 1));
  EXPECT_FALSE(Division<u32>::serves({INT32_MIN, 0}, -1, 1));
  EXPECT_FALSE(Division<u32>::serves({0, 255}, 0, Index{INT32_MAX} + 1));
}

}  // namespace
}  // namespace pixfuse::cpu
