// The operations of a pixel program. Every executor calls `execute`, so they agree to the bit.
#pragma once

#include "primitives/scalar/functions.hpp"

namespace pixfuse::scalar {

/// Each takes up to three floats, and gives one. A truth is 1 or 0, and any value but 0 is true.
enum class Opcode {
  add,
  subtract,
  multiply,
  multiply_add,  ///< `a * b + c`, with the product rounded too.
  divide,
  modulo,
  negate,
  absolute,
  minimum,  ///< NaN if either is.
  maximum,
  saturate,  ///< Into 0 to 1. NaN gives 0.
  floor,
  ceil,
  round,  ///< Half up.
  sqrt,
  exp,
  log,
  pow,
  tone,  ///< `c * a ^ b`: see `tone_of`.
  sin,
  cos,
  atan2,
  less,
  less_or_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  logical_not,
  select,  ///< `a ? b : c`. It stays the last.
};

inline constexpr int kOpcodeCount = static_cast<int>(Opcode::select) + 1;

/// Whether its result is 1 or 0.
constexpr bool gives_truth(Opcode opcode) {
  return opcode >= Opcode::less && opcode <= Opcode::logical_not;
}

/// Callers name a constant opcode, which leaves one case of this.
[[gnu::always_inline]] inline float execute(Opcode opcode, float a, float b, float c) {
  switch (opcode) {
    case Opcode::add: return a + b;
    case Opcode::subtract: return a - b;
    case Opcode::multiply: return a * b;
    case Opcode::multiply_add: return a * b + c;
    case Opcode::divide: return a / b;
    case Opcode::modulo: return modulo_of(a, b);
    case Opcode::negate: return -a;
    case Opcode::absolute: return float_of(bits_of(a) & ~kSignBit);
    case Opcode::minimum: return a < b || is_nan(a) ? a : b;
    case Opcode::maximum: return a > b || is_nan(a) ? a : b;
    case Opcode::saturate: return clamped(a, 0.0F, 1.0F);
    case Opcode::floor: return round_down(a);
    case Opcode::ceil: return -round_down(-a);
    // Adding a half first would round twice, and take 0.49999997 to 1.
    case Opcode::round: return round_down(a) + (a - round_down(a) >= 0.5F ? 1.0F : 0.0F);
    case Opcode::sqrt: return root(a);
    case Opcode::exp: return exp_of(a);
    case Opcode::log: return log_of(a);
    case Opcode::pow: return pow_of(a, b);
    case Opcode::tone: return tone_of(a, b, c);
    case Opcode::sin: return sine_after(a, 0);
    case Opcode::cos: return sine_after(a, 1);
    case Opcode::atan2: return atan2_of(a, b);
    case Opcode::less: return a < b ? 1.0F : 0.0F;
    case Opcode::less_or_equal: return a <= b ? 1.0F : 0.0F;
    case Opcode::equal: return a == b ? 1.0F : 0.0F;
    case Opcode::not_equal: return a != b ? 1.0F : 0.0F;
    case Opcode::logical_and: return a != 0 && b != 0 ? 1.0F : 0.0F;
    case Opcode::logical_or: return a != 0 || b != 0 ? 1.0F : 0.0F;
    case Opcode::logical_not: return a == 0 ? 1.0F : 0.0F;
    case Opcode::select: return a != 0 ? b : c;
  }
  return 0;
}

/// About how many instructions it takes.
constexpr int cost_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::divide:
    case Opcode::sqrt: return 8;
    case Opcode::modulo:
    case Opcode::exp:
    case Opcode::log:
    case Opcode::atan2: return 60;
    case Opcode::pow:
    case Opcode::tone:
    case Opcode::sin:
    case Opcode::cos: return 150;
    default: return 1;
  }
}

}  // namespace pixfuse::scalar
