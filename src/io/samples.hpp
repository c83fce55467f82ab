// The kinds of number that files hold, and the three that pipelines take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "pixfuse/view.hpp"

namespace pixfuse::io {

/// How a file stores a sample. Whole bytes are in the machine's order. Any other number of bits is
/// packed, with the most significant first.
struct SampleCode {
  enum class Kind { natural, integer, real, truth };

  Kind kind = Kind::natural;
  int bits = 8;
  /// Whether fewer than 8 bits are levels that stretch to 255, rather than indices.
  bool stretches = true;

  /// That of `u8`, `u16` or `f32`.
  static SampleCode of(Type type) {
    return {type == Type::f32 ? Kind::real : Kind::natural, 8 * sample_bytes(type)};
  }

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

  bool operator==(const SampleCode&) const = default;
};

/// Fills `to` with that many samples of `code.type()`. Neither side need be aligned.
void unpack_samples(const std::byte* from, SampleCode code, std::int64_t count, std::byte* to);

/// The reverse, which rounds and saturates. Returns whether unpacking gives the samples back, as
/// far as that goes for floats.
bool pack_samples(const std::byte* from, SampleCode code, std::int64_t count, std::byte* to);
/// Whether it would for a whole page of `code.type()`.
bool holds_samples(SampleCode code, const ConstView& page);

/// Such as "16-bit signed integers".
std::string name_of(SampleCode code);
/// Its name if `f32` cannot hold all such samples, and else empty.
std::string loss_in_reading(SampleCode code);

}  // namespace pixfuse::io
