// Sizes in bytes, with BigTIFF's second:
//   directory  number of entries (2, 8), entries, offset of the next directory (4, 8)
//   entry      tag (2), type (2), count (4, 8), the value if it fits or else its offset (4, 8)
#include "io/tiff/directory.hpp"

#include <tiff.h>

#include "core/fail.hpp"
#include "io/fraction.hpp"
#include "io/little_endian.hpp"

namespace pixfuse::io {

std::string TiffDirectory::file_header(bool big, std::int64_t first_directory) {
  if (!big) return concat("II*", '\0', little_endian(first_directory, 4), little_endian(0, 8));
  return concat("II+", '\0', little_endian(8, 4), little_endian(first_directory, 8));
}

void TiffDirectory::set_shorts(int tag, const std::vector<int>& values) {
  Entry& entry = entries_[tag] = {TIFF_SHORT, values.size(), ""};
  for (const int value : values) entry.value += little_endian(value, 2);
}

void TiffDirectory::set_long(int tag, std::int64_t value) {
  entries_[tag] = {TIFF_LONG, 1, little_endian(value, 4)};
}

void TiffDirectory::set_offsets(int tag, std::span<const std::int64_t> values) {
  Entry& entry = entries_[tag] = {offset_bytes_ == 8 ? TIFF_LONG8 : TIFF_LONG, values.size(), ""};
  for (const std::int64_t value : values) entry.value += little_endian(value, offset_bytes_);
}

void TiffDirectory::set_fraction(int tag, double value) {
  const auto [numerator, denominator] = to_fraction(value);
  entries_[tag] = {TIFF_RATIONAL, 1, little_endian(numerator, 4) + little_endian(denominator, 4)};
}

void TiffDirectory::set_text(int tag, std::string_view text) {
  entries_[tag] = {TIFF_ASCII, text.size() + 1, concat(text, '\0')};
}

void TiffDirectory::refer(int tag, std::int64_t position, std::int64_t count) {
  entries_[tag] = {TIFF_UNDEFINED, static_cast<std::uint64_t>(count),
                   little_endian(position, offset_bytes_)};
}

std::string TiffDirectory::bytes(std::int64_t position, bool last) const {
  std::string table = little_endian(entries_.size(), offset_bytes_ == 8 ? 8 : 2);
  const std::int64_t values_at =
      position + std::ssize(table) + std::ssize(entries_) * (4 + 2 * offset_bytes_) + offset_bytes_;
  std::string values;
  for (const auto& [tag, entry] : entries_) {
    std::string field = entry.value;
    if (std::ssize(field) > offset_bytes_) {
      field = little_endian(values_at + values.size(), offset_bytes_);
      values += entry.value + std::string(entry.value.size() % 2, '\0');
    }
    field.resize(offset_bytes_);
    table += concat(little_endian(tag, 2), little_endian(entry.type, 2),
                    little_endian(entry.count, offset_bytes_), field);
  }
  return concat(table, little_endian(last ? 0 : values_at + values.size(), offset_bytes_), values);
}

}  // namespace pixfuse::io
