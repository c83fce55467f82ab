#include "io/samples.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "core/fail.hpp"
#include "io/rows.hpp"
#include "primitives/scalar/samples.hpp"

namespace pixfuse::io {
namespace {

float from_half(std::uint16_t bits) {
  using Limits = std::numeric_limits<float>;
  const int exponent = bits >> 10 & 0x1f;
  const int fraction = bits & 0x3ff;
  float size = std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : fraction + 0x400),
                          exponent - 25);
  if (exponent == 0x1f) size = fraction == 0 ? Limits::infinity() : Limits::quiet_NaN();
  return (bits & 0x8000) != 0 ? -size : size;
}

template <class Stored, class Convert>
void convert_each(const std::byte* from, std::int64_t count, std::byte* to, Convert convert) {
  for (std::int64_t i = 0; i < count; ++i) {
    Stored stored;
    std::memcpy(&stored, from + i * sizeof stored, sizeof stored);
    const auto sample = convert(stored);
    std::memcpy(to + i * sizeof sample, &sample, sizeof sample);
  }
}

template <class Stored>
void to_floats(const std::byte* from, std::int64_t count, std::byte* to) {
  convert_each<Stored>(from, count, to, [](Stored value) { return static_cast<float>(value); });
}

/// Beyond 2^53 every double is whole, and none is a count. A fraction is only rounded.
bool is_spoilt_as_float(double value) {
  const auto rounded = static_cast<float>(value);
  if (std::isinf(rounded)) return std::isfinite(value);
  return rounded != value && std::abs(value) < 0x1p53 && value == std::trunc(value);
}

/// For the types that hold more than `f32` does.
template <class Stored>
void to_checked_floats(const std::byte* from, SampleCode code, std::int64_t count, std::byte* to) {
  constexpr float kAllWholeNumbers = 0x1p24F;
  int doubts = 0;
  convert_each<Stored>(from, count, to, [&](Stored value) {
    const auto rounded = static_cast<float>(value);
    doubts |= std::abs(rounded) >= kAllWholeNumbers ? 1 : 0;
    return rounded;
  });
  for (std::int64_t i = 0; doubts != 0 && !code.rounds && i < count; ++i) {
    Stored stored;
    std::memcpy(&stored, from + i * sizeof stored, sizeof stored);
    const double value = stored;
    if (!is_spoilt_as_float(value) || value == code.no_data) continue;
    fail(Category::unsupported, "its ", name_of(code), " are read as f32, which cannot hold ",
         value, "; --type f32 (type=\"f32\") accepts the nearest that it can");
  }
}

template <class Sample>
void unpack_bits(const std::byte* from, int bits, bool stretches, std::int64_t count,
                 std::byte* to) {
  const std::uint32_t most = (1U << bits) - 1;
  // 1, 2 and 4 bits, which are nearly all there are, stretch by a whole factor.
  const std::uint32_t factor = stretches && 255 % most == 0 ? 255 / most : 1;
  std::uint32_t held = 0;
  int spare = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    for (; spare < bits; spare += 8) held = held << 8 | std::to_integer<std::uint32_t>(*from++);
    spare -= bits;
    std::uint32_t value = (held >> spare & most) * factor;
    if (stretches && factor == 1) value = (value * 255 + most / 2) / most;
    const auto sample = static_cast<Sample>(value);
    std::memcpy(to + i * sizeof sample, &sample, sizeof sample);
  }
}

template <class Stored>
bool from_floats(const std::byte* from, std::int64_t count, std::byte* to) {
  using Limits = std::numeric_limits<Stored>;
  bool is_exact = true;
  convert_each<float>(from, count, to, [&](double value) {
    const double whole =
        std::isnan(value) ? 0 : std::clamp<double>(std::round(value), Limits::min(), Limits::max());
    // The largest integer of 32 bits, a usual mark for no data, was read as the next power of two.
    is_exact = is_exact && static_cast<float>(whole) == value;
    return static_cast<Stored>(whole);
  });
  return is_exact;
}

bool to_halves(const std::byte* from, std::int64_t count, std::byte* to) {
  bool is_in_range = true;
  convert_each<float>(from, count, to, [&](float value) {
    const std::uint16_t bits = scalar::f16_bits(value);
    is_in_range = is_in_range && std::isfinite(from_half(bits)) == std::isfinite(value);
    return bits;
  });
  return is_in_range;
}

template <class Sample>
bool pack_into_bits(const std::byte* from, int bits, bool stretches, std::int64_t count,
                    std::byte* to) {
  const std::uint32_t most = (1U << bits) - 1;
  bool is_exact = true;
  std::uint32_t held = 0;
  int spare = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    Sample sample;
    std::memcpy(&sample, from + i * sizeof sample, sizeof sample);
    const std::uint32_t value =
        stretches ? (sample * most + 127) / 255 : std::min<std::uint32_t>(sample, most);
    is_exact = is_exact && (stretches ? (value * 255 + most / 2) / most : value) == sample;
    held = held << bits | value;
    for (spare += bits; spare >= 8; spare -= 8) *to++ = static_cast<std::byte>(held >> (spare - 8));
  }
  if (spare > 0) *to = static_cast<std::byte>(held << (8 - spare));
  return is_exact;
}

}  // namespace

SampleCode SampleCode::of(Integers integers) {
  switch (integers) {
    case Integers::i8: return {Kind::integer, 8};
    case Integers::i16: return {Kind::integer, 16};
    case Integers::i32: return {Kind::integer, 32};
    case Integers::u32: return {Kind::natural, 32};
    case Integers::none: break;
  }
  fail(Category::internal, "no type of integer was named");
}

Integers SampleCode::integers() const {
  for (const Integers each : {Integers::i8, Integers::i16, Integers::i32, Integers::u32}) {
    if (of(each).kind == kind && of(each).bits == bits) return each;
  }
  return Integers::none;
}

Meaning SampleCode::meaning() const {
  if (integers() != Integers::none) return {.white = std::nullopt};
  if (type() == Type::u16 && bits < 16) return {.white = static_cast<float>((1 << bits) - 1)};
  return {};
}

bool SampleCode::is_supported() const {
  if (kind == Kind::real) return bits == 16 || bits == 32 || bits == 64;
  return bits == 8 || bits == 16 || bits == 32 || (kind == Kind::natural && bits > 0 && bits < 16);
}

void unpack_samples(const std::byte* from, SampleCode code, std::int64_t count, std::byte* to) {
  const int bits = code.bits;
  if (code.is_native()) {
    std::memcpy(to, from, count * bits / 8);
    return;
  }
  switch (code.kind) {
    case SampleCode::Kind::truth:
      return convert_each<std::uint8_t>(
          from, count, to, [](std::uint8_t value) -> std::uint8_t { return value != 0 ? 255 : 0; });
    case SampleCode::Kind::real:
      if (bits == 16) return convert_each<std::uint16_t>(from, count, to, from_half);
      return to_checked_floats<double>(from, code, count, to);
    case SampleCode::Kind::integer:
      if (bits == 8) return to_floats<std::int8_t>(from, count, to);
      if (bits == 16) return to_floats<std::int16_t>(from, count, to);
      return to_checked_floats<std::int32_t>(from, code, count, to);
    case SampleCode::Kind::natural:
      if (bits == 32) return to_checked_floats<std::uint32_t>(from, code, count, to);
      if (bits > 8) return unpack_bits<std::uint16_t>(from, bits, false, count, to);
      return unpack_bits<std::uint8_t>(from, bits, code.stretches, count, to);
  }
}

bool pack_samples(const std::byte* from, SampleCode code, std::int64_t count, std::byte* to) {
  const int bits = code.bits;
  if (code.is_native()) {
    std::memcpy(to, from, count * bits / 8);
    return true;
  }
  switch (code.kind) {
    case SampleCode::Kind::truth:
      convert_each<std::uint8_t>(from, count, to,
                                 [](std::uint8_t value) -> std::uint8_t { return value >> 7; });
      return std::all_of(from, from + count, [](std::byte value) {
        return value == std::byte{0} || value == std::byte{255};
      });
    case SampleCode::Kind::real:
      if (bits == 16) return to_halves(from, count, to);
      convert_each<float>(from, count, to, [](double value) { return value; });
      return true;
    case SampleCode::Kind::integer:
      if (bits == 8) return from_floats<std::int8_t>(from, count, to);
      return (bits == 16 ? from_floats<std::int16_t> : from_floats<std::int32_t>)(from, count, to);
    case SampleCode::Kind::natural: break;
  }
  if (bits == 32) return from_floats<std::uint32_t>(from, count, to);
  if (bits > 8) return pack_into_bits<std::uint16_t>(from, bits, false, count, to);
  return pack_into_bits<std::uint8_t>(from, bits, code.stretches, count, to);
}

bool holds_samples(SampleCode code, const ConstView& page) {
  if (code.is_native()) return true;
  bool holds = true;
  std::vector<std::byte> packed;
  for_each_span(page, [&](std::span<const std::byte> bytes) {
    const std::int64_t count = std::ssize(bytes) / sample_bytes(page.format().type);
    packed.resize((count * code.bits + 7) / 8);
    holds = holds && pack_samples(bytes.data(), code, count, packed.data());
  });
  return holds;
}

std::string name_of(SampleCode code) {
  if (code.kind == SampleCode::Kind::truth) return "the type bool";
  if (code.kind == SampleCode::Kind::real) return concat(code.bits, "-bit floats");
  return concat(code.bits,
                code.kind == SampleCode::Kind::integer ? "-bit signed integers" : "-bit integers");
}

std::string loss_in_reading(SampleCode code) {
  return code.bits >= 32 && !code.is_native() ? name_of(code) : "";
}

}  // namespace pixfuse::io
