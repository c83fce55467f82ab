// The sine and cosine of a turn. Whether a warp's place is a tie can hang on their last bit, so
// they are worked out to some 66 bits and then rounded. All but a few in ten thousand are the
// nearest double.
#pragma once

#include "primitives/scalar/functions.hpp"

namespace pixfuse::scalar {

/// Double-double arithmetic: the value is `high + low`, where `high` is that sum rounded.
struct DoubleDouble {
  /// Exact, by Knuth's two-sum.
  static DoubleDouble sum(double a, double b) {
    const double high = a + b;
    const double part_of_b = high - a;
    return {high, (a - (high - part_of_b)) + (b - part_of_b)};
  }

  friend DoubleDouble operator-(double a, DoubleDouble b) {
    const DoubleDouble highs = sum(a, -b.high);
    return sum(highs.high, highs.low - b.low);
  }

  friend DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
    const double high = a.high * b.high;
    return sum(high, fused_multiply_add(a.high, b.high, -high) + (a.high * b.low + a.low * b.high));
  }

  [[nodiscard]] double divided_by(double divisor) const {
    const double quotient = high / divisor;
    return quotient + (fused_multiply_add(-quotient, divisor, high) + low) / divisor;
  }

  double high;
  double low;
};

struct Direction {
  double cosine;
  double sine;
};

/// Of an angle within a turn of 0, in radians.
inline Direction direction_of(double angle) {
  // pi / 2, in parts of 33 bits whose multiples are exact, and the rest.
  constexpr double kQuarter[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69};
  const double quarters = nearest_whole(angle * (2 / kPi));
  const DoubleDouble rest = (angle - quarters * kQuarter[0]) -
                            DoubleDouble::sum(quarters * kQuarter[1], quarters * kQuarter[2]);
  const DoubleDouble square = rest * rest;
  // Taylor's series by Horner's rule. The terms from the power `first` on are small, and so need
  // only doubles.
  const auto tail = [&](int first) {
    double sum = 0;
    for (int n = first + 14; n >= first; n -= 2)
      sum = (1 - sum) * square.high * (1.0 / (n * (n - 1)));
    return DoubleDouble::sum(1, -sum);
  };
  const double sine =
      (rest * (5040 - square * (840 - square * (42 - square * tail(9))))).divided_by(5040);
  const double cosine = (720 - square * (360 - square * (30 - square * tail(8)))).divided_by(720);
  const double quadrant = quarters - 4 * round_down(quarters / 4);
  const Direction turned = quadrant == 1 || quadrant == 3 ? Direction{-sine, cosine}  //
                                                          : Direction{cosine, sine};
  return quadrant >= 2 ? Direction{-turned.cosine, -turned.sine} : turned;
}

inline bool is_quarter_turn(double degrees) { return exact_remainder(degrees, 90.0) == 0; }

/// Exact for multiples of 90.
inline Direction direction_in_degrees(double degrees) {
  const double within_turn = exact_remainder(degrees, 360.0);
  const Direction direction = direction_of(within_turn * kPi / 180);
  if (!is_quarter_turn(within_turn)) return direction;
  return {nearest_whole(direction.cosine), nearest_whole(direction.sine)};
}

}  // namespace pixfuse::scalar
