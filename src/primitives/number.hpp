// Numbers that a graph leaves open, so that one plan serves every value. Only a GPU runs those.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace pixfuse {

/// `(constant + plus) - minus`. A call's open numbers are a table with a row for each frame, and
/// `plus` and `minus` are columns of it, or -1 for none.
struct Number {
  double constant = 0;
  int plus = -1;
  int minus = -1;

  [[nodiscard]] constexpr bool is_open() const { return plus >= 0 || minus >= 0; }
  /// -0 and 0 differ.
  constexpr bool operator==(const Number& other) const {
    return std::bit_cast<std::uint64_t>(constant) == std::bit_cast<std::uint64_t>(other.constant) &&
           plus == other.plus && minus == other.minus;
  }
};

/// With the rounding of one subtraction. Nothing if a `Number` cannot hold that.
inline std::optional<Number> difference(const Number& a, const Number& b) {
  if (a.minus >= 0 || b.minus >= 0) return std::nullopt;
  return Number{a.constant - b.constant, a.plus, b.plus};
}

/// What a step would check of some numbers, had they been written in.
struct Condition {
  std::vector<Number> numbers;
  std::function<bool(const double* values)> holds;
};

}  // namespace pixfuse
