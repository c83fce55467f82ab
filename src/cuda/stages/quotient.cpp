#include "cuda/stages/quotient.hpp"

#include <algorithm>
#include <bit>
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
  const SumRange sums = sum_range(linear, 255);
  const std::int64_t least = sums.least + linear.bias;
  const std::int64_t greatest = sums.greatest + linear.bias;
  const std::int64_t divisor = linear.divisor;
  if (!std::in_range<int>(least) || !std::in_range<int>(greatest) || !std::in_range<int>(divisor)) {
    return std::nullopt;
  }
  const auto bias = static_cast<int>(linear.bias);

  // A sum beyond this saturates, and a reciprocal that was rounded up keeps it so.
  const std::int64_t unsaturated = std::clamp<std::int64_t>(greatest, 0, 256 * divisor - 1);
  if (least >= 0 && greatest == unsaturated) {
    if (const auto multiplier = reciprocal(divisor, 24, greatest)) {
      return Quotient{"TopByte", {bias, *multiplier, 0}, 7};
    }
  }
  if (const auto bits = static_cast<std::uint64_t>(divisor); std::has_single_bit(bits)) {
    return Quotient{"PowerOfTwo", {bias, 0, std::countr_zero(bits)}, 6};
  }
  if (const auto multiplier = reciprocal(divisor, 32, unsaturated)) {
    return Quotient{"Reciprocal<false>", {bias, *multiplier, 0}, 8};
  }
  for (int shift = 1; shift <= 30; ++shift) {
    if (const auto multiplier = reciprocal(divisor, 32 + shift, unsaturated)) {
      return Quotient{"Reciprocal<true>", {bias, *multiplier, shift}, 12};
    }
  }
  return std::nullopt;
}

}  // namespace pixfuse::cuda
