#include "io/samples.hpp"

#include <cmath>
#include <cstring>
#include <limits>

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

}  // namespace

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
      return to_floats<double>(from, count, to);
    case SampleCode::Kind::integer:
      if (bits == 8) return to_floats<std::int8_t>(from, count, to);
      return (bits == 16 ? to_floats<std::int16_t> : to_floats<std::int32_t>)(from, count, to);
    case SampleCode::Kind::natural:
      if (bits == 32) return to_floats<std::uint32_t>(from, count, to);
      if (bits > 8) return unpack_bits<std::uint16_t>(from, bits, false, count, to);
      return unpack_bits<std::uint8_t>(from, bits, code.stretches, count, to);
  }
}

}  // namespace pixfuse::io
