// The kinds of number that files hold, and the three that pipelines take.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pixfuse/format.hpp"

namespace pixfuse::io {

/// How a file stores a sample. Whole bytes are in the machine's order. Any other number of bits is
/// packed, with the most significant first.
struct SampleCode {
  enum class Kind { natural, integer, real, truth };

  Kind kind = Kind::natural;
  int bits = 8;
  /// Whether fewer than 8 bits are levels that stretch to 255, rather than indices.
  bool stretches = true;

  /// Natural numbers of up to 16 bits stay whole. All others keep their values, as `f32`.
  [[nodiscard]] Type type() const {
    if (kind == Kind::integer || kind == Kind::real || bits > 16) return Type::f32;
    return bits > 8 ? Type::u16 : Type::u8;
  }
  /// Whether `unpack_samples` would only copy.
  [[nodiscard]] bool is_native() const {
    return kind == Kind::real ? bits == 32 : kind == Kind::natural && (bits == 8 || bits == 16);
  }
  [[nodiscard]] bool is_supported() const;
};

/// Fills `to` with that many samples of `code.type()`. Neither side need be aligned.
void unpack_samples(const std::byte* from, SampleCode code, std::int64_t count, std::byte* to);

}  // namespace pixfuse::io
