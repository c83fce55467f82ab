// Reading TIFF's directories without libtiff, which hides tags and their places. EXIF, most maker
// notes and MPF are laid out the same way. Sizes in bytes, with BigTIFF's second:
//   header     "II" or "MM" (2), 42 or 43 (2, 6), offset of the first directory (4, 8)
//   directory  number of entries (2, 8), entries, offset of the next directory (4, 8)
//   entry      tag (2), type (2), count (4, 8), the value if it fits or else its offset (4, 8)
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/window.hpp"

namespace pixfuse::io {

struct TiffStyle {
  bool big = false;  ///< BigTIFF.
  bool big_endian = false;

  [[nodiscard]] int offset_bytes() const { return big ? 8 : 4; }
  [[nodiscard]] int count_bytes() const { return big ? 8 : 2; }
  [[nodiscard]] int entry_bytes() const { return 4 + 2 * offset_bytes(); }
  /// A number as the file holds it.
  [[nodiscard]] std::string bytes_of(std::uint64_t value, int size) const;
  /// Overwrites a number, unless it lies outside `bytes`.
  void put(std::span<char> bytes, std::int64_t at, int size, std::uint64_t value) const;
  /// Takes a value between the file's byte order and little-endian.
  void reorder(std::string& value, int type) const;
};

/// Of one value of a type; 0 if the type is unknown.
int type_bytes(int type);

/// An entry of a directory.
struct TagField {
  int tag = 0;
  int type = 0;
  std::int64_t count = 0;
  std::int64_t entry_at = 0;
  std::int64_t value_at = 0;  ///< It may lie outside the file.
  bool is_inline = true;

  [[nodiscard]] std::int64_t bytes() const { return count * type_bytes(type); }
  [[nodiscard]] std::int64_t end() const { return value_at + bytes(); }
  /// Whether its value is the offset of another directory.
  [[nodiscard]] bool is_directory() const;
};

/// The first with that tag.
std::optional<TagField> find_field(std::span<const TagField> fields, int tag);

/// Whatever lies outside the file reads as 0, or as empty.
class TagReader {
 public:
  /// Takes the style from the header at `base`.
  explicit TagReader(Window& file, std::int64_t base = 0);
  /// Offsets count from `base`.
  TagReader(Window& file, std::int64_t base, TiffStyle style)
      : file_(file), base_(base), style_(style) {}

  [[nodiscard]] TiffStyle style() const { return style_; }
  [[nodiscard]] Window& file() const { return file_; }
  [[nodiscard]] std::int64_t first_directory() const;

  /// As many as lie within the file, up to `most`.
  [[nodiscard]] std::vector<TagField> fields(std::int64_t directory,
                                             std::int64_t most = 65'535) const;
  /// Where the offset of the next directory stands, in one of so many entries.
  [[nodiscard]] std::int64_t link_at(std::int64_t directory, std::size_t entries) const;

  [[nodiscard]] bool holds(const TagField& field) const {
    return field.value_at >= 0 && field.end() <= file_.size();
  }
  [[nodiscard]] std::int64_t number_at(std::int64_t at, int size) const;
  /// One of the whole numbers of a field. A fraction counts as two.
  [[nodiscard]] std::int64_t number(const TagField& field, std::int64_t index = 0) const;
  /// In the file's byte order, and valid until the next call.
  [[nodiscard]] std::string_view raw(const TagField& field) const;

 private:
  Window& file_;
  std::int64_t base_;
  TiffStyle style_;
};

}  // namespace pixfuse::io
