#include "io/png/chunks.hpp"

#include <zlib.h>

#include "core/fail.hpp"

namespace pixfuse::io {
namespace {

std::string checksum(std::string_view name, std::string_view data) {
  uLong sum = 0;
  for (const std::string_view part : {name, data}) {
    if (!part.empty()) sum = crc32_z(sum, reinterpret_cast<const Bytef*>(part.data()), part.size());
  }
  return big_endian(static_cast<std::uint32_t>(sum));
}

}  // namespace

Chunk chunk_at(Source& source, std::int64_t start) {
  std::string head(8, '\0');
  source.seek(start);
  source.read(head.data(), std::ssize(head));
  Chunk chunk{head.substr(4), start, big_endian_at(head, 0)};
  if (chunk.end() > source.size()) fail_truncated();
  return chunk;
}

std::optional<std::string> chunk_data(Source& source, const Chunk& chunk) {
  std::string data(chunk.length, '\0');
  source.seek(chunk.start + 8);
  source.read(data.data(), chunk.length);
  if (source.peek(4) != checksum(chunk.name, data)) return std::nullopt;
  return data;
}

std::string chunk_bytes(std::string_view name, std::string_view data) {
  return concat(big_endian(data.size()), name, data, checksum(name, data));
}

}  // namespace pixfuse::io
