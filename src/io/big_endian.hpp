#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pixfuse::io {

inline std::string big_endian(std::uint32_t value, int bytes = 4) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> 8 * bytes);
  return text;
}

/// The bytes must be there.
inline std::uint32_t big_endian_at(std::string_view data, std::size_t at, std::size_t bytes = 4) {
  std::uint32_t value = 0;
  for (const char byte : data.substr(at, bytes))
    value = value << 8 | static_cast<std::uint8_t>(byte);
  return value;
}

}  // namespace pixfuse::io
