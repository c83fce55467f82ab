#include "cuda/stages/quotient.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/numbers.hpp"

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

  // A sum beyond this saturates, and a reciprocal that was rounded up keeps it so.
  const std::int64_t unsaturated = std::clamp<std::int64_t>(greatest, 0, 256 * divisor - 1);
  if (least >= 0 && greatest == unsaturated) {
    if (const auto multiplier = reciprocal(divisor, 24, greatest)) {
      return Quotient{"TopByte", {bias * *multiplier, *multiplier, 0}, 7};
    }
  }
  if (divisor <= 2) return Quotient{"Shift", {bias, 1, static_cast<int>(divisor) - 1}, 10};
  const auto constants = plan_reciprocal(linear, unsaturated);
  if (!constants) return std::nullopt;
  return constants->shift == 0 ? Quotient{"Reciprocal<false>", *constants, 10}
                               : Quotient{"Reciprocal<true>", *constants, 14};
}

std::optional<device::Divisor> plan_reciprocal(const Linear& linear, std::int64_t greatest) {
  for (int shift = 0; shift <= 30; ++shift) {
    if (const auto multiplier = reciprocal(linear.divisor, 32 + shift, greatest))
      return device::Divisor{linear.bias * *multiplier, *multiplier, shift};
  }
  return std::nullopt;
}

}  // namespace pixfuse::cuda
