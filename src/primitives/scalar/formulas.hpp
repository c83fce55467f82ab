// Points that work in single precision, which holds any `u8` or `u16` sample exactly. `to_sample`
// then rounds the result to the output's type.
#pragma once

#include "primitives/scalar/samples.hpp"

namespace pixfuse::scalar {

/// What a formula knows of one sample.
struct Operands {
  int channel;
  float value;
  float last;   ///< The last channel of the same pixel.
  float other;  ///< Of the second image, whose only channel may serve them all.
  float given;  ///< The frame's value for this channel, from a `Summary`.
};

/// `(value * multiplier + offset) / divisor`, per channel.
struct alignas(8) Scale {
  float multiplier[4];
  float offset[4];  ///< -0 adds nothing, even to -0.
  float divisor[4];

  float operator()(const Operands& in) const {
    return (in.value * multiplier[in.channel] + offset[in.channel]) / divisor[in.channel];
  }
};

/// `base ^ exponent` for a base between 0 and 1, to about 1e-12. The libraries' `pow` differ.
inline double power(double base, double exponent) {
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

/// `white * clamp((value - low) / range) ^ exponent`; NaN counts as 0.
struct alignas(8) Curve {
  float low;
  float range;
  float white;
  float exponent;  ///< Positive.

  float operator()(const Operands& in) const {
    const float place = clamped((in.value - low) / range, 0.0F, 1.0F);
    if (exponent == 1 || place == 0 || place == 1) return white * place;
    return static_cast<float>(white * power(place, exponent));
  }
};

/// Two images, or an image and a constant.
struct alignas(8) Combine {
  enum class Operation {
    add,          ///< These five give their result times `scale`.
    subtract,     //
    difference,   ///< The absolute one.
    multiply,     //
    divide,       //
    mask,         ///< 0 where `other` is, else `value`.
    magnitude,    ///< `sqrt(value² + other²)`
    extrapolate,  ///< `value + scale * (value - other)`
    exceeds,      ///< 255 where `value > other - scale`, else 0.
    rescale,      ///< `value * given / other`
  };

  Operation operation;
  float scale = 1;
  bool zero_divides_to_zero = false;  ///< As it must for integer images.
  bool has_constant = false;          ///< Then there is no second image.
  float constant[4] = {};

  float operator()(const Operands& in) const { return apply(operation, in); }

  /// For callers that know the operation when they are compiled.
  [[nodiscard]] float apply(Operation known, const Operands& in) const {
    const float a = in.value;
    const float b = has_constant ? constant[in.channel] : in.other;
    const bool gives_zero = zero_divides_to_zero && b == 0;
    switch (known) {
      case Operation::add: return (a + b) * scale;
      case Operation::subtract: return (a - b) * scale;
      case Operation::difference: return magnitude(a - b) * scale;
      case Operation::multiply: return a * b * scale;
      case Operation::divide: return gives_zero ? 0 : a * scale / b;
      case Operation::mask: return b == 0 ? 0 : a;
      case Operation::magnitude: return root(a * a + b * b);
      case Operation::extrapolate: return a + scale * (a - b);
      case Operation::exceeds: return a > b - scale ? 255 : 0;
      case Operation::rescale: return gives_zero ? 0 : a * in.given / b;
    }
    return 0;
  }
};

/// Lays a pixel over a colour, by its last channel, which the result lacks.
struct alignas(8) Flatten {
  float colour[3];
  float white;

  float operator()(const Operands& in) const {
    return (times_alpha<f32>(in.value, in.last) + colour[in.channel] * (white - in.last)) / white;
  }
};

/// Replaces each pixel that its alpha, the last channel, hides.
struct alignas(8) FillHidden {
  float fill[4];  ///< Its own alpha is 0.

  float operator()(const Operands& in) const {
    return hides(in.last) ? fill[in.channel] : in.value;
  }
};

}  // namespace pixfuse::scalar
