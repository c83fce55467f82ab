#include "cuda/stages/quotient.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "core/numbers.hpp"
#include "cuda/stages/costs.hpp"

namespace pixfuse::cuda {
namespace {

/// An `m` for which `n m >> bits` is `n / divisor` for every `n` from 0 to `greatest`.
///
/// With `m` rounded up, `n m / 2^bits` is too large by `n e / (divisor 2^bits)`, where `e` is
/// `m divisor - 2^bits`. While that is less than `1 / divisor`, it cannot reach a whole number.
std::optional<int> reciprocal(std::int64_t divisor, int bits, std::int64_t greatest) {
  const std::int64_t one = std::int64_t{1} << bits;
  const std::int64_t multiplier = ceil_div(one, divisor);
  if (!std::in_range<int>(multiplier) || greatest * (multiplier * divisor - one) >= one) return {};
  return static_cast<int>(multiplier);
}

/// The bits of the least float that is more than `1 / divisor`.
///
/// It makes a quotient too large, so that a tie rounds up, but one below 256 by less than 2^-15.
/// Any other lies at least `1 / (2 divisor)` from a tie.
int float_above_reciprocal(std::int64_t divisor) {
  const int bits = 23 + std::bit_width(static_cast<std::uint64_t>(divisor - 1));
  const std::int64_t mantissa = (std::int64_t{1} << bits) / divisor + 1;
  return std::bit_cast<int>(std::ldexp(static_cast<float>(mantissa), -bits));
}
constexpr std::int64_t kLargestRoundedDivisor = 1 << 14;
constexpr std::int64_t kBitsOfInfinity = 0x7f800000;

}  // namespace

std::optional<Quotient> plan_quotient(const Linear& linear) {
  SumRange sums = sum_range(linear, 255);
  if (linear.absolute) sums = {0, std::max(sums.greatest, -sums.least)};
  const std::int64_t bias = linear.bias;
  const std::int64_t divisor = linear.divisor;
  const std::int64_t least = sums.least + bias;
  const std::int64_t greatest = sums.greatest + bias;
  for (const std::int64_t value : {sums.least, sums.greatest, least, greatest, divisor}) {
    if (!std::in_range<int>(value)) return std::nullopt;
  }

  // Signed results are often given an offset, and a new one should not mean a new kernel.
  if (divisor == 1 && bias == 0 && linear.absolute) return Quotient{"Undivided", {}, 2};
  if (divisor > 1 && bias == divisor / 2 && divisor <= kLargestRoundedDivisor &&
      sums.greatest <= kBitsOfInfinity) {
    return Quotient{"Rounded", {0, float_above_reciprocal(divisor), 0}, 6};
  }
  if (divisor <= 2) return Quotient{"Shift", {bias, 1, static_cast<int>(divisor) - 1}, 10};
  // A sum beyond this saturates, and a reciprocal that was rounded up keeps it so.
  const std::int64_t unsaturated = std::clamp<std::int64_t>(greatest, 0, 256 * divisor - 1);
  const auto constants = plan_reciprocal(linear, unsaturated);
  if (!constants) return std::nullopt;
  const double cost = 2 + 4 * kCostOfWideProduct;
  return constants->shift == 0 ? Quotient{"Reciprocal<false>", *constants, cost}
                               : Quotient{"Reciprocal<true>", *constants, cost + 4};
}

std::optional<device::Divisor> plan_reciprocal(const Linear& linear, std::int64_t greatest) {
  for (int shift = 0; shift <= 30; ++shift) {
    if (const auto multiplier = reciprocal(linear.divisor, 32 + shift, greatest))
      return device::Divisor{linear.bias * *multiplier, *multiplier, shift};
  }
  return std::nullopt;
}

}  // namespace pixfuse::cuda
