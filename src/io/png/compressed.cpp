#include "io/png/compressed.hpp"

#include <zlib.h>

#include "core/out_of_memory.hpp"
#include "io/codec.hpp"

namespace pixfuse::io {

std::string deflated(std::string_view plain) {
  uLong size = compressBound(plain.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size,
               reinterpret_cast<const Bytef*>(plain.data()), plain.size()) != Z_OK) {
    fail_out_of_memory();
  }
  packed.resize(size);
  return packed;
}

std::optional<std::size_t> inflated_size(std::string_view packed, std::size_t most) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) fail_out_of_memory();
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
  stream.avail_in = static_cast<uInt>(packed.size());
  std::array<Bytef, 16 << 10> dropped{};
  int status = Z_OK;
  while (status == Z_OK && stream.total_out <= most) {
    stream.next_out = dropped.data();
    stream.avail_out = dropped.size();
    status = inflate(&stream, Z_NO_FLUSH);
  }
  const std::size_t size = stream.total_out;
  inflateEnd(&stream);
  if (status == Z_MEM_ERROR) fail_out_of_memory();
  return status == Z_STREAM_END && size <= most ? std::optional(size) : std::nullopt;
}

std::string inflated(std::string_view packed, std::size_t size) {
  std::string plain(size, '\0');
  uLong room = size;
  if (uncompress(reinterpret_cast<Bytef*>(plain.data()), &room,
                 reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK) {
    fail_out_of_memory();
  }
  return plain;
}

std::string pack_png_profile(std::span<const std::byte> profile, std::string_view name) {
  // The second zero is the method of compression.
  return concat(name.empty() ? "ICC profile" : name, '\0', '\0', deflated(as_text(profile)));
}

std::vector<std::byte> unpack_png_profile(std::string_view data) {
  constexpr std::size_t kMostBytes = 16 << 20;
  const std::size_t name_bytes = data.find('\0');
  if (name_bytes == data.npos || name_bytes + 2 > data.size()) return {};
  const std::string_view packed = data.substr(name_bytes + 2);
  const std::optional<std::size_t> size = inflated_size(packed, kMostBytes);
  return copy_bytes(size ? inflated(packed, *size) : "");
}

}  // namespace pixfuse::io
