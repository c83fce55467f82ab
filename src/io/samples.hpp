// The kinds of number that files hold, and the three that pipelines take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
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
  /// Whether `unpack_samples` may change a whole number, or overflow, in making it `f32`.
  bool rounds = false;
  std::optional<double> no_data = {};  ///< A mark, and no value, so it may always be rounded.

  /// That of `u8`, `u16` or `f32`.
  static SampleCode of(Type type) {
    return {type == Type::f32 ? Kind::real : Kind::natural, 8 * sample_bytes(type)};
  }

  /// The file's type that `Meaning::integers` stands for. It must not be `none`.
  static SampleCode of(Integers integers);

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

  /// The white level that the code implies. Signed and 32-bit integers have none.
  [[nodiscard]] Meaning meaning() const;
  /// `none` unless it is a type of integer that is read as `f32`.
  [[nodiscard]] Integers integers() const;

  bool operator==(const SampleCode& other) const {
    return kind == other.kind && bits == other.bits && stretches == other.stretches;
  }
};

/// Fills `to` with that many samples of `code.type()`. Neither side need be aligned. Throws for
/// a sample that `f32` cannot hold, unless the code `rounds`.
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
