#include "cpu/kernels/division.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace pixfuse::cpu {
namespace {

int floor_log2(std::uint64_t value) { return 63 - std::countl_zero(value); }

/// A reciprocal of 16 bits is exact for all 16-bit numbers if it is within `2^shift / divisor` of
/// the true one, and of its two roundings one always is. Rounded down, it leaves whole quotients
/// just short, which one more in the bias makes good.
Division<u16> by_16_bit_reciprocal(std::int64_t divisor, std::int64_t bias) {
  const int shift = floor_log2(divisor);
  const std::int64_t one = std::int64_t{1} << (16 + shift);
  const std::int64_t below = (one - 1) / divisor;
  const bool round_down = one - below * divisor <= std::int64_t{1} << shift;
  if (round_down) ++bias;
  return {.bias = static_cast<u16>(std::max<std::int64_t>(bias, 0)),
          .factor = static_cast<u16>(round_down ? below : below + 1),
          .shift = shift,
          .deficit = static_cast<u16>(std::clamp<std::int64_t>(-bias, 0, UINT16_MAX))};
}

/// Rounded up, it leaves no whole quotient short. Any other below 256 lacks `1 / divisor` or more
/// of the next, and the reciprocal and the product together err by less than 2^-14.
f32 real_reciprocal(std::uint64_t divisor) {
  if (divisor > 1 << 14) return 0;
  const f32 nearest = 1 / static_cast<f32>(divisor);
  return nearest * static_cast<f64>(divisor) < 1 ? std::nextafter(nearest, 1.0F) : nearest;
}

/// Dividends have only 31 bits, and the spare bit makes the reciprocal exact when rounded up.
Division<u32> by_32_bit_reciprocal(std::uint64_t divisor, std::int64_t bias) {
  const auto wrapped = static_cast<u32>(bias);
  if (std::has_single_bit(divisor)) return {wrapped, 1, floor_log2(divisor)};
  const int shift = 32 + floor_log2(divisor);
  return {.bias = wrapped,
          .factor = static_cast<u32>((std::uint64_t{1} << shift) / divisor + 1),
          .shift = shift,
          .reciprocal = real_reciprocal(divisor)};
}

}  // namespace

template <class Sum>
bool Division<Sum>::serves(const SumRange& range, std::int64_t bias, std::int64_t divisor) {
  if (std::is_floating_point_v<Sum>) {
    constexpr std::int64_t kMost = std::int64_t{1} << 49;
    return std::max({range.greatest, -range.least, bias, -bias}) < kMost;
  }
  if (sizeof(Sum) == 2) {
    return std::max({range.greatest - range.least, range.greatest + bias + 1, divisor}) <=
           UINT16_MAX;
  }
  return sizeof(Sum) == 8 ||
         (range.least + bias >= INT32_MIN && std::max(range.greatest + bias, divisor) <= INT32_MAX);
}

template <class Sum>
Division<Sum> Division<Sum>::by(std::int64_t divisor, std::int64_t bias) {
  if constexpr (sizeof(Sum) == 2) {
    return by_16_bit_reciprocal(divisor, bias);
  } else if constexpr (sizeof(Sum) == 4) {
    return by_32_bit_reciprocal(divisor, bias);
  } else if constexpr (std::is_floating_point_v<Sum>) {
    return {static_cast<Sum>(bias) + 0.5, 1 / static_cast<Sum>(divisor)};
  } else {
    return {static_cast<Sum>(bias), static_cast<Sum>(divisor)};
  }
}

template struct Division<u16>;
template struct Division<u32>;
template struct Division<u64>;
template struct Division<f64>;

}  // namespace pixfuse::cpu
