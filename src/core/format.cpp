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
  }
  return "unknown";
}

std::string to_string(const Format& format) {
  return concat(format.width, 'x', format.height, ", ", format.channels,
                format.channels == 1 ? " channel" : " channels",
                format.order == ChannelOrder::bgr ? " (BGR)" : "",
                format.alpha ? " with alpha" : "", ", ", to_string(format.type),
                format.planar ? ", planar" : "");
}

}  // namespace pixfuse
