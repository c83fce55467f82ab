#include "pixfuse/format.hpp"

#include "core/fail.hpp"

namespace pixfuse {

std::string_view to_string(Type type) noexcept {
  switch (type) {
    case Type::u8: return "u8";
    case Type::u16: return "u16";
    case Type::f32: return "f32";
    case Type::f16: return "f16";
    case Type::bf16: return "bf16";
    case Type::i32: return "i32";
  }
  return "unknown";
}

std::string_view to_string(ColourSpace space) noexcept {
  switch (space) {
    case ColourSpace::rgb: return "rgb";
    case ColourSpace::linear: return "linear";
    case ColourSpace::hsv: return "hsv";
    case ColourSpace::ycbcr: return "ycbcr";
    case ColourSpace::lab: return "lab";
  }
  return "unknown";
}

Format common_format(Format a, const Format& b) {
  if (a.white() != b.white()) a.meaning.white.reset();
  if (!a.meaning.no_data) a.meaning.no_data = b.meaning.no_data;
  if (a.meaning.space == ColourSpace::rgb) a.meaning.space = b.meaning.space;
  if (a.meaning.integers != b.meaning.integers) a.meaning.integers = Integers::none;
  if (a.profile != b.profile) a.profile = {};
  return a;
}

std::string to_string(const Format& format) {
  return concat(format.width, 'x', format.height, ", ", format.channels,
                format.channels == 1 ? " channel" : " channels",
                format.order == ChannelOrder::bgr ? " (BGR)" : "",
                format.alpha ? " with alpha" : "", ", ", to_string(format.type),
                format.planar ? ", planar" : "");
}

}  // namespace pixfuse
