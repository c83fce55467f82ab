// The chunks of a WebP file: name (4 bytes), size (4), and data that is padded to an even size.
#pragma once

#include <string_view>

#include "io/little_endian.hpp"
#include "io/text.hpp"

namespace pixfuse::io {

inline constexpr std::size_t kRiffHeadBytes = 12;
inline constexpr std::size_t kChunkHeadBytes = 8;
/// The place, size, duration and flags of an animation's frame, before its own chunks.
inline constexpr std::size_t kFrameHeadBytes = 16;

/// Calls `visit(name, data)` for each.
template <class Visit>
void for_chunks(std::string_view chunks, Visit visit) {
  while (chunks.size() >= kChunkHeadBytes) {
    const std::string_view data = chunks.substr(kChunkHeadBytes, little_endian_at(chunks, 4, 4));
    visit(chunks.substr(0, 4), data);
    chunks = skip(chunks, kChunkHeadBytes + data.size() + data.size() % 2);
  }
}

/// Where the file that starts so ends.
inline std::size_t riff_end(std::string_view file) {
  return kChunkHeadBytes + little_endian_at(file, 4, 4);
}

/// The chunks of a whole file.
inline std::string_view riff_chunks(std::string_view file) {
  return skip(file.substr(0, riff_end(file)), kRiffHeadBytes);
}

}  // namespace pixfuse::io
