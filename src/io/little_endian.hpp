#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/stream.hpp"

namespace pixfuse::io {

inline std::string little_endian(std::uint64_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i, value >>= 8) text += static_cast<char>(value);
  return text;
}

/// The number at that place in a header. Throws if the header ends before it.
inline std::uint32_t little_endian_at(std::string_view header, std::size_t at, std::size_t bytes) {
  if (at + bytes > header.size()) fail_truncated();
  std::uint32_t value = 0;
  while (bytes-- > 0) value = value << 8 | static_cast<std::uint8_t>(header[at + bytes]);
  return value;
}

}  // namespace pixfuse::io
