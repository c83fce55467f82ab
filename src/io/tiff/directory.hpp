#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pixfuse::io {

/// The tags of one page, on their way into a little-endian TIFF or BigTIFF file.
class TiffDirectory {
 public:
  /// Either kind's header is padded to this, so that the choice can wait until the end.
  static constexpr std::int64_t kHeaderBytes = 16;
  static std::string file_header(bool big, std::int64_t first_directory);

  explicit TiffDirectory(bool big) : offset_bytes_(big ? 8 : 4) {}

  void set_shorts(int tag, const std::vector<int>& values);
  void set_long(int tag, std::int64_t value);
  /// Places or sizes within the file.
  void set_offsets(int tag, std::span<const std::int64_t> values);
  void set_fraction(int tag, double value);
  void set_text(int tag, std::string_view text);
  /// More than 8 bytes, which lie in the file already.
  void refer(int tag, std::int64_t position, std::int64_t count);

  /// As it stands at the even place `position`. Unless it is the last, another must follow at once.
  [[nodiscard]] std::string bytes(std::int64_t position, bool last) const;

 private:
  struct Entry {
    int type;
    std::uint64_t count;
    std::string value;
  };

  int offset_bytes_;
  std::map<int, Entry> entries_;
};

}  // namespace pixfuse::io
