// Looking into a container's own bytes, for what FFmpeg does not report.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "io/text.hpp"
#include "video/codec.hpp"

namespace pixfuse::video {

using io::contains;
using io::lower_case;

/// Fewer than `count` if the file ends first.
inline std::string bytes_at(Input& file, std::int64_t position, std::int64_t count) {
  std::string bytes(std::clamp<std::int64_t>(*file.size() - position, 0, count), '\0');
  file.seek(position);
  bytes.resize(read_fully(file, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

/// The big-endian number in `count` bytes. Bytes beyond the end are left out.
inline std::uint64_t number_at(std::string_view bytes, std::size_t position, std::size_t count) {
  std::uint64_t number = 0;
  for (const char byte : bytes.substr(std::min(position, bytes.size()), count))
    number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

inline std::string big_endian(std::uint64_t number, std::size_t count) {
  std::string bytes(count, '\0');
  for (; count > 0; number >>= 8) bytes[--count] = static_cast<char>(number);
  return bytes;
}

inline bool is_zeros(std::string_view bytes) { return bytes.find_first_not_of('\0') == bytes.npos; }

/// Whether `name` is in a list that has a comma between its entries.
inline bool is_among(std::string_view name, std::string_view list) {
  while (true) {
    const std::size_t comma = list.find(',');
    if (list.substr(0, comma) == name) return true;
    if (comma == list.npos) return false;
    list.remove_prefix(comma + 1);
  }
}

/// A name from a file, in quotes and safe to show.
inline std::string quoted_name(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return c < ' ' || c > '~'; }, '?');
  return '\'' + name + '\'';
}

}  // namespace pixfuse::video
