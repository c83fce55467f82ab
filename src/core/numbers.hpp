// Integer division with a stated direction. Divisors are positive.
#pragma once

#include <concepts>
#include <type_traits>

namespace pixfuse {

template <std::signed_integral Int>
constexpr Int floor_div(Int value, std::type_identity_t<Int> divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

template <std::signed_integral Int>
constexpr Int ceil_div(Int value, std::type_identity_t<Int> divisor) {
  return -floor_div(-value, divisor);
}

/// The remainder of `floor_div`: never negative.
template <std::signed_integral Int>
constexpr Int floor_mod(Int value, std::type_identity_t<Int> divisor) {
  return value - floor_div(value, divisor) * divisor;
}

template <std::signed_integral Int>
constexpr Int round_down(Int value, std::type_identity_t<Int> multiple) {
  return floor_div(value, multiple) * multiple;
}

template <std::signed_integral Int>
constexpr Int round_up(Int value, std::type_identity_t<Int> multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace pixfuse
