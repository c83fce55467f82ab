// The segments of a JPEG, without libjpeg. Each is FF, a marker, its length (2 bytes, which count
// themselves) and its data. A scan's coded pixels follow its segment.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/window.hpp"

namespace pixfuse::io {

namespace marker {

inline constexpr int kFirstRestart = 0xD0;
inline constexpr int kStartOfImage = 0xD8;
inline constexpr int kEndOfImage = 0xD9;
inline constexpr int kScan = 0xDA;
inline constexpr int kQuantisation = 0xDB;
inline constexpr int kApp0 = 0xE0;
inline constexpr int kJfif = kApp0;
inline constexpr int kExif = kApp0 + 1;     ///< And XMP.
inline constexpr int kProfile = kApp0 + 2;  ///< And MPF and FlashPix.
inline constexpr int kPhotoshop = kApp0 + 13;
inline constexpr int kAdobe = kApp0 + 14;
inline constexpr int kComment = 0xFE;

constexpr bool has_data(unsigned code) {
  return code >= 0xC0 && code < 0xFF && (code < 0xD0 || code > 0xD9);
}
constexpr bool is_metadata(int code) { return code >= kApp0; }
constexpr bool is_frame(int code) {
  return code >= 0xC0 && code <= 0xCF && (code % 4 != 0 || code == 0xC0);
}

}  // namespace marker

inline constexpr std::size_t kMaxSegmentBytes = 65'533;
inline constexpr std::string_view kExifPrefix{"Exif\0\0", 6};
inline constexpr std::string_view kXmpPrefix{"http://ns.adobe.com/xap/1.0/\0", 29};

struct Segment {
  int marker;
  std::int64_t start;
  std::int64_t end;

  [[nodiscard]] std::int64_t data_start() const { return start + 4; }
  [[nodiscard]] std::string_view data(Window& file) const {
    return file.at(data_start(), end - data_start());
  }
};

std::string segment_bytes(int code, std::string_view data);

/// As libjpeg does, it passes over whatever stands between segments.
class SegmentWalker {
 public:
  /// `position` lies after the picture's start marker.
  SegmentWalker(Window& file, std::int64_t position) : file_(file), position_(position) {}

  /// Nothing once the picture or the file has ended.
  std::optional<Segment> next();
  /// Walks on to the end of the picture, and returns that place.
  std::int64_t finish();

  [[nodiscard]] std::int64_t position() const { return position_; }

 private:
  /// Moves to the next marker that is no restart, and returns it; or 0 at the end of the file.
  int find_marker();

  Window& file_;
  std::int64_t position_;
  bool ended_ = false;
};

/// The segments that say how the JPEG in `file` from `start` on is coded, up to that of its first
/// scan. They hold no pixels and no metadata.
std::string coding_segments(Window& file, std::int64_t start);

}  // namespace pixfuse::io
