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

std::optional<std::string> inflated(std::string_view packed, std::size_t most) {
  for (std::size_t room = 4 * packed.size() + 64;; room *= 4) {
    std::string plain(std::min(room, most), '\0');
    uLong size = plain.size();
    const int status = uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                                  reinterpret_cast<const Bytef*>(packed.data()), packed.size());
    if (status == Z_MEM_ERROR) fail_out_of_memory();
    if (status == Z_OK && most > 0) return plain.substr(0, size);
    if (status != Z_BUF_ERROR || room >= most) return std::nullopt;
  }
}

std::string pack_png_profile(std::span<const std::byte> profile, std::string_view name) {
  // The second zero is the method of compression.
  return concat(name.empty() ? "ICC profile" : name, '\0', '\0', deflated(as_text(profile)));
}

std::vector<std::byte> unpack_png_profile(std::string_view data) {
  constexpr std::size_t kMostBytes = 16 << 20;
  const std::size_t name_bytes = data.find('\0');
  if (name_bytes == data.npos || name_bytes + 2 > data.size()) return {};
  return copy_bytes(inflated(data.substr(name_bytes + 2), kMostBytes).value_or(""));
}

}  // namespace pixfuse::io
