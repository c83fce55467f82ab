#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/tiff/tag_reader.hpp"

namespace pixfuse::io {

/// The tags of one page, on their way into a TIFF file or into EXIF.
class TiffDirectory {
 public:
  /// Either kind's header is padded to this, so that the choice can wait until the end.
  static constexpr std::int64_t kHeaderBytes = 16;
  static std::string file_header(TiffStyle style, std::int64_t first_directory);

  /// `value` is little-endian.
  void set(int tag, int type, std::string value);
  void set_shorts(int tag, const std::vector<int>& values);
  void set_long(int tag, std::int64_t value);
  /// Places or sizes within the file.
  void set_offsets(int tag, std::span<const std::int64_t> values, TiffStyle style);
  void set_fraction(int tag, double value);
  void set_text(int tag, std::string_view text);
  /// More than 8 bytes, which lie in the file already.
  void refer(int tag, std::int64_t position, std::int64_t count);

  /// Takes over fields from another file, with the directories that they lead to. Returns false if
  /// any was left out as damaged.
  bool copy(const TagReader& from, std::span<const TagField> fields);

  void erase(int tag) { entries_.erase(tag); }
  [[nodiscard]] bool has(int tag) const { return entries_.contains(tag); }
  /// As `set` takes it; empty if there is no such tag.
  [[nodiscard]] std::string_view value(int tag) const {
    return has(tag) ? entries_.at(tag).value : std::string_view();
  }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// As it stands at the even place `position`. Unless it is the last, another must follow at once.
  [[nodiscard]] std::string bytes(TiffStyle style, std::int64_t position, bool last) const;
  /// A file of only this directory, as EXIF is.
  [[nodiscard]] std::string as_exif(bool big_endian) const;

  bool operator==(const TiffDirectory&) const = default;

 private:
  struct Entry {
    int type = 0;
    std::int64_t count = 0;
    std::string value = {};
    /// Where the value lies if it is not held here. For a maker note, where it was copied from.
    std::int64_t position = 0;
    std::vector<TiffDirectory> directory = {};  ///< The one that it leads to, if any.

    bool operator==(const Entry&) const = default;
  };

  /// `budget` is the bytes that may still be copied, since values can overlap.
  bool copy(const TagReader& from, std::span<const TagField> fields, int depth,
            std::int64_t& budget);

  std::map<int, Entry> entries_;
};

}  // namespace pixfuse::io
