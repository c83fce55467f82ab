// exp, log and their kin, in single precision. Each library rounds them in its own way, so these
// are fixed series. They work in doubles, which leaves an error of about half a unit in the last
// place, and have no branches, so that a loop over them becomes vectors.
#pragma once

#include "primitives/scalar/samples.hpp"

namespace pixfuse::scalar {

inline constexpr double kLn2 = 0.6931471805599453;
inline constexpr double kPi = 3.141592653589793;

inline float infinity() { return float_of(kInfinityBits); }
inline float not_a_number() { return float_of(0x7fc0'0000U); }
inline bool is_nan(float value) { return (bits_of(value) & ~kSignBit) > kInfinityBits; }
inline bool has_sign(float value) { return (bits_of(value) & kSignBit) != 0; }

/// `first + x * (second + x * (...))`
template <class... Rest>
double polynomial(double x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return first + x * polynomial(x, rest...);
  }
}

inline double nearest_whole(double value) { return round_down(value + 0.5); }

template <class Whole>
Whole round_half_away(double value) {
  constexpr double kUnderHalf = 0.49999999999999994;  // a half itself would take this to 1
  return static_cast<Whole>(value + (value < 0 ? -kUnderHalf : kUnderHalf));
}

/// For a value from 0 to 2^52. Doubles from there on are whole, so adding rounds to one.
inline double round_half_even(double value) { return (value + 0x1p52) - 0x1p52; }

/// Of an angle within a few turns of 0, to about two units in a double's last place.
inline double sine_of(double angle) {
  constexpr double kPiHigh = 0x1.921fb544p+1;  // 33 bits, so that its multiples are exact
  constexpr double kPiLow = 0x1.0b4611a626331p-33;
  const double halves = nearest_whole(angle * (1 / kPi));
  const double rest = (angle - halves * kPiHigh) - halves * kPiLow;
  double series = 0;  // of `1 - sin(rest) / rest`
  for (int n = 22; n > 0; n -= 2) series = (1 - series) * (rest * rest) * (1.0 / (n * (n + 1)));
  const double sine = rest - rest * series;
  return halves == 2 * round_down(halves / 2) ? sine : -sine;
}

/// Far enough past the floats at both ends to give 0 and infinity there. NaN gives 0.
inline double exp_series(double x) {
  const double near = clamped(x, -110.0, 100.0);
  const double halvings = nearest_whole(near * (1 / kLn2));
  const double rest = near - halvings * kLn2;
  // Adding 2^52 moves a whole number into a double's lowest bits.
  const double scale = double_of(bits_of(halvings + (0x1p52 + 1023)) << 52);
  return scale * polynomial(rest, 1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720,
                            1.0 / 5040, 1.0 / 40'320, 1.0 / 362'880);
}

/// For a finite `x` above 0.
inline double log_series(double x) {
  constexpr u64 kFraction = (u64{1} << 52) - 1;
  const double exponent = double_of(bits_of(x) >> 52 | bits_of(0x1p52)) - (0x1p52 + 1023);
  const double fraction = double_of((bits_of(x) & kFraction) | bits_of(1.0));
  const bool halves = fraction > 1.4142135623730951;
  const double near_one = halves ? fraction / 2 : fraction;
  const double z = (near_one - 1) / (near_one + 1);  // the logarithm is 2 atanh(z)
  return (halves ? exponent + 1 : exponent) * kLn2 +
         2 * z * polynomial(z * z, 1, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11, 1.0 / 13);
}

inline float exp_of(float x) { return is_nan(x) ? x : static_cast<float>(exp_series(x)); }

inline float log_of(float x) {
  const auto usual = static_cast<float>(log_series(x));
  const float special = x == 0 ? -infinity() : (x > 0 ? x : not_a_number());
  return x > 0 && x < infinity() ? usual : special;
}

/// With C's special cases: a negative base takes only whole exponents, and `pow(x, 0)` is 1.
inline float pow_of(float base, float exponent) {
  // One choice after another, as a tree of conditions would not become vectors.
  const float size = float_of(bits_of(base) & ~kSignBit);
  const float extreme = size == 0 ? -infinity() : size;
  const bool is_extreme = bits_of(size) - 1 >= kInfinityBits - 1;  // 0, infinity or NaN
  const double series = log_series(size);
  const double logarithm = is_extreme ? extreme : series;
  float power = static_cast<float>(exp_series(exponent * logarithm));
  power = size == 1 ? 1 : power;

  const bool is_whole = round_down(exponent) == exponent;
  const float half = exponent / 2;
  const u32 odd_sign = round_down(half) != half ? bits_of(base) & kSignBit : 0;
  const float finite_base = size == infinity() ? 0 : base;
  const float for_fraction = finite_base < 0 ? not_a_number() : power;
  power = is_whole ? float_of(bits_of(power) | odd_sign) : for_fraction;
  power = greatest(bits_of(size), bits_of(exponent) & ~kSignBit) > kInfinityBits ? not_a_number()
                                                                                 : power;
  return (((bits_of(exponent) << 1) == 0) | (base == 1)) ? 1 : power;
}

/// `base ^ exponent` for a base between 0 and 1, to about 1e-12. The libraries' `pow` differ.
inline double unit_power(double base, double exponent) {
  constexpr double kLog2 = 0.6931471805599453;
  constexpr u64 kFraction = (u64{1} << 52) - 1;
  const double whole_bits = static_cast<double>(bits_of(base) >> 52) - 1023;
  const double rest = double_of((bits_of(base) & kFraction) | bits_of(1.0));
  const double z = (rest - 1) / (rest + 1);
  double series = 0;  // of atanh(z) / z
  for (int n = 25; n > 0; n -= 2) series = series * (z * z) + 1.0 / n;

  const double bits = greatest((whole_bits + 2 * z * series / kLog2) * exponent, -1000.0);
  const double whole = round_down(bits);
  double result = 1;  // of exp
  for (int n = 14; n > 0; --n) result = result * ((bits - whole) * kLog2) * (1.0 / n) + 1;
  return result * double_of(static_cast<u64>(whole + 1023) << 52);
}

/// `white * place ^ exponent`, rounded once, for a place from 0 to 1 and a positive exponent.
inline float tone_of(float place, float exponent, float white) {
  if (place == 0 || place == 1) return white * place;
  return static_cast<float>(white * unit_power(place, exponent));
}

/// An angle in quarter turns: a whole number, of which only the rest by 4 counts, and a fraction of
/// at most a half.
struct QuarterTurns {
  double whole = 0;
  double fraction = 0;

  /// `part` must be exact, so that no digit is lost when its full turns are dropped.
  void add(double part) {
    const double sum = fraction + (part - 4 * nearest_whole(part / 4));
    const double carry = nearest_whole(sum);
    whole += carry;
    fraction = sum - carry;
  }
};

/// The sine of `x` plus so many quarter turns. It is accurate for any float, however large: 2 / pi
/// comes in pieces of 28 bits, each of whose products with a float is exact in a double.
inline float sine_after(float x, double quarters) {
  constexpr double kTwoOverPi[] = {0xa2f9836p-28,  0xe4e4415p-56,  0x29fc275p-84, 0x7d1f534p-112,
                                   0xddc0db6p-140, 0x295993cp-168, 0x439041fp-196};
  QuarterTurns angle{quarters};
  for (const double piece : kTwoOverPi) angle.add(x * piece);
  const double a = angle.fraction * (kPi / 2);
  const double sine = a * polynomial(a * a, 1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362'880);
  const double cosine =
      polynomial(a * a, 1, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40'320, -1.0 / 3'628'800);
  const double quadrant = angle.whole - 4 * round_down(angle.whole / 4);
  const double unsigned_value = quadrant == 1 || quadrant == 3 ? cosine : sine;
  return static_cast<float>(quadrant >= 2 ? -unsigned_value : unsigned_value);
}

/// With C's special cases, such as pi for `atan2(0, -0)`.
inline float atan2_of(float y, float x) {
  const double across = magnitude(x);
  const double up = magnitude(y);
  const double ratio = least(across, up) / greatest(across, up);
  const double tangent = up == across ? (up == 0 ? 0 : 1) : ratio;  // two infinities too
  // Past a sixteenth of a turn, measure from the diagonal, where the series is short.
  const bool is_steep = tangent > 0.41421356237309503;
  const double t = is_steep ? (tangent - 1) / (tangent + 1) : tangent;
  const double octant = (is_steep ? kPi / 4 : 0) +
                        t * polynomial(t * t, 1, -1.0 / 3, 1.0 / 5, -1.0 / 7, 1.0 / 9, -1.0 / 11,
                                       1.0 / 13, -1.0 / 15, 1.0 / 17, -1.0 / 19);
  const double quadrant = up > across ? kPi / 2 - octant : octant;
  const auto half = static_cast<float>(has_sign(x) ? kPi - quadrant : quadrant);
  return is_nan(x) || is_nan(y) ? not_a_number() : (has_sign(y) ? -half : half);
}

/// With the divisor's sign, as in Python. `exact_remainder` is the same everywhere, but slow, and
/// keeps a loop from becoming vectors. So a caller may put another in its place, which gives NaN.
template <float (*kRemainder)(float, float) = exact_remainder>
inline float modulo_of(float a, float b) {
  const double quotient = round_down(static_cast<double>(a) / b);
  // So small a quotient is the true one, and its product with a float is exact.
  const bool is_quick = magnitude(quotient) < 0x1p26 && is_finite(b);
  float rest = is_quick ? static_cast<float>(a - quotient * b) : kRemainder(a, b);
  if (!is_quick && rest != 0 && (rest < 0) != (b < 0)) rest += b;
  return rest == 0 ? float_of(bits_of(b) & kSignBit) : rest;
}

}  // namespace pixfuse::scalar
