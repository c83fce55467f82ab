// The chunks of a PNG file. libpng knows no animation, so that is taken apart and put together
// here.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/big_endian.hpp"
#include "io/stream.hpp"

namespace pixfuse::io {

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

/// In the file: length (4 bytes), name (4), data, checksum (4).
struct Chunk {
  std::string name;
  std::int64_t start = 0;
  std::int64_t length = 0;  ///< Of its data.

  [[nodiscard]] std::int64_t end() const { return start + length + 12; }
};

/// Throws if the file ends within the chunk.
Chunk chunk_at(Source& source, std::int64_t start);
/// Empty if the checksum is wrong.
std::optional<std::string> chunk_data(Source& source, const Chunk& chunk);

std::string chunk_bytes(std::string_view name, std::string_view data);

}  // namespace pixfuse::io
