#include "io/png/profile.hpp"

#include <zlib.h>

#include "core/out_of_memory.hpp"

namespace pixfuse::io {
namespace {

constexpr uLong kUsualBytes = 16 << 10;
constexpr uLong kMostBytes = 16 << 20;

}  // namespace

std::string pack_png_profile(std::span<const std::byte> profile) {
  using namespace std::string_literals;
  std::string data = "ICC profile\0\0"s;  // a name, and the method of compression
  const std::size_t start = data.size();
  uLong size = compressBound(profile.size());
  data.resize(start + size);
  if (compress(reinterpret_cast<Bytef*>(&data[start]), &size,
               reinterpret_cast<const Bytef*>(profile.data()), profile.size()) != Z_OK) {
    fail_out_of_memory();
  }
  data.resize(start + size);
  return data;
}

std::vector<std::byte> unpack_png_profile(std::string_view data) {
  const std::size_t name_bytes = data.find('\0');
  if (name_bytes == data.npos || name_bytes + 2 > data.size()) return {};
  data.remove_prefix(name_bytes + 2);
  // The size that a profile states for itself is among the things that are often wrong.
  for (uLong room = kUsualBytes; room <= kMostBytes; room *= 4) {
    std::vector<std::byte> profile(room);
    uLong size = room;
    const int status = uncompress(reinterpret_cast<Bytef*>(profile.data()), &size,
                                  reinterpret_cast<const Bytef*>(data.data()), data.size());
    if (status == Z_MEM_ERROR) fail_out_of_memory();
    if (status == Z_OK) return {profile.data(), profile.data() + size};
    if (status != Z_BUF_ERROR) break;
  }
  return {};
}

}  // namespace pixfuse::io
