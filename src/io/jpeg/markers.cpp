#include "io/jpeg/markers.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "io/jpeg/segments.hpp"

namespace pixfuse::io {
namespace {

/// A profile has at most 255 parts, and only the first EXIF counts.
constexpr int kMostKept = 256;

void read_bytes(j_decompress_ptr jpeg, JOCTET* into, std::size_t count) {
  jpeg_source_mgr& source = *jpeg->src;
  while (count > 0) {
    if (source.bytes_in_buffer == 0) source.fill_input_buffer(jpeg);
    const std::size_t part = std::min(count, source.bytes_in_buffer);
    into = std::copy_n(source.next_input_byte, part, into);
    source.next_input_byte += part;
    source.bytes_in_buffer -= part;
    count -= part;
  }
}

/// The null pointer at the end of the list, unless a marker of that code is not wanted.
jpeg_saved_marker_ptr* place_for(j_decompress_ptr jpeg, int code) {
  jpeg_saved_marker_ptr* place = &jpeg->marker_list;
  for (int kept = 1; *place != nullptr; place = &(*place)->next, ++kept) {
    if (kept == kMostKept || (code == marker::kExif && (*place)->marker == code)) return nullptr;
  }
  return place;
}

boolean on_marker(j_decompress_ptr jpeg) {
  const int code = jpeg->unread_marker;
  std::array<JOCTET, 2> length{};
  read_bytes(jpeg, length.data(), length.size());
  const unsigned size = std::max(length[0] << 8 | length[1], 2) - 2;

  std::array<JOCTET, kExifPrefix.size()> start{};
  const unsigned seen = std::min<unsigned>(size, start.size());
  read_bytes(jpeg, start.data(), seen);
  const char* prefix = code == marker::kExif ? kExifPrefix.data() : "ICC_PR";
  const bool is_known = seen == start.size() && std::memcmp(start.data(), prefix, seen) == 0;
  jpeg_saved_marker_ptr* place = is_known ? place_for(jpeg, code) : nullptr;
  if (place == nullptr) {
    jpeg->src->skip_input_data(jpeg, size - seen);
    return TRUE;
  }

  void* block = jpeg->mem->alloc_large(reinterpret_cast<j_common_ptr>(jpeg), JPOOL_IMAGE,
                                       sizeof(jpeg_marker_struct) + size);
  JOCTET* data = static_cast<JOCTET*>(block) + sizeof(jpeg_marker_struct);
  read_bytes(jpeg, std::ranges::copy(start, data).out, size - seen);
  *place = new (block) jpeg_marker_struct{nullptr, static_cast<UINT8>(code), size, size, data};
  return TRUE;
}

}  // namespace

void keep_metadata_markers(jpeg_decompress_struct& jpeg) {
  for (const int code : {marker::kExif, marker::kProfile})
    jpeg_set_marker_processor(&jpeg, code, on_marker);
}

}  // namespace pixfuse::io
