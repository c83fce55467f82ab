#include "io/tiff/directory.hpp"

#include <tiff.h>

#include "core/fail.hpp"
#include "io/fraction.hpp"
#include "io/little_endian.hpp"
#include "io/metadata/maker_note.hpp"

namespace pixfuse::io {

std::string TiffDirectory::file_header(TiffStyle style, std::int64_t first_directory) {
  std::string header = style.big_endian ? "MM" : "II";
  header += style.bytes_of(style.big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
  if (style.big) header += style.bytes_of(8, 2) + style.bytes_of(0, 2);
  header += style.bytes_of(first_directory, style.offset_bytes());
  header.resize(kHeaderBytes);
  return header;
}

void TiffDirectory::set(int tag, int type, std::string value) {
  entries_[tag] = {type, std::ssize(value) / std::max(type_bytes(type), 1), std::move(value)};
}

void TiffDirectory::set_shorts(int tag, const std::vector<int>& values) {
  std::string bytes;
  for (const int value : values) bytes += little_endian(value, 2);
  set(tag, TIFF_SHORT, std::move(bytes));
}

void TiffDirectory::set_long(int tag, std::int64_t value) {
  set(tag, TIFF_LONG, little_endian(value, 4));
}

void TiffDirectory::set_offsets(int tag, std::span<const std::int64_t> values, TiffStyle style) {
  std::string bytes;
  for (const std::int64_t value : values) bytes += little_endian(value, style.offset_bytes());
  set(tag, style.big ? TIFF_LONG8 : TIFF_LONG, std::move(bytes));
}

void TiffDirectory::set_fraction(int tag, double value) {
  const auto [numerator, denominator] = to_fraction(value);
  set(tag, TIFF_RATIONAL, little_endian(numerator, 4) + little_endian(denominator, 4));
}

void TiffDirectory::set_text(int tag, std::string_view text) {
  set(tag, TIFF_ASCII, concat(text, '\0'));
}

void TiffDirectory::refer(int tag, std::int64_t position, std::int64_t count) {
  entries_[tag] = {.type = TIFF_UNDEFINED, .count = count, .position = position};
}

bool TiffDirectory::copy(const TagReader& from, std::span<const TagField> fields) {
  std::int64_t budget = 4 * from.file().size();
  return copy(from, fields, 0, budget);
}

bool TiffDirectory::copy(const TagReader& from, std::span<const TagField> fields, int depth,
                         std::int64_t& budget) {
  constexpr int kMostDepth = 3;
  bool is_whole = true;
  for (const TagField& field : fields) {
    if (!from.holds(field) || type_bytes(field.type) == 0 || field.bytes() > budget ||
        (field.is_directory() && depth == kMostDepth)) {
      is_whole = false;
      continue;
    }
    budget -= field.bytes();
    if (field.is_directory()) {
      if (from.number(field) == 0) continue;
      const std::vector<TagField> inner = from.fields(from.number(field));
      budget -= std::ssize(inner) * from.style().entry_bytes();
      Entry& entry = entries_[field.tag] = {.count = 1, .directory = {TiffDirectory()}};
      is_whole &= entry.directory.front().copy(from, inner, depth + 1, budget);
      continue;
    }
    const bool is_note =
        field.tag == EXIFTAG_MAKERNOTE && !field.is_inline && type_bytes(field.type) == 1;
    std::string value = is_note ? whole_maker_note(from, field) : std::string(from.raw(field));
    from.style().reorder(value, field.type);
    set(field.tag, field.type, std::move(value));
    if (is_note) entries_[field.tag].position = field.value_at;
  }
  return is_whole;
}

std::string TiffDirectory::bytes(TiffStyle style, std::int64_t position, bool last) const {
  const int width = style.offset_bytes();
  std::string table = style.bytes_of(entries_.size(), style.count_bytes());
  const std::int64_t values_at =
      position + std::ssize(table) + std::ssize(entries_) * style.entry_bytes() + width;
  std::string values;
  for (const auto& [tag, entry] : entries_) {
    const std::int64_t next = values_at + std::ssize(values);
    int type = entry.type;
    std::string field = entry.value;
    style.reorder(field, type);
    if (!entry.directory.empty()) {
      type = style.big ? TIFF_IFD8 : TIFF_LONG;
      field = entry.directory.front().bytes(style, next, true);
    } else if (entry.position != 0 && field.empty()) {
      field = style.bytes_of(entry.position, width);
    } else if (entry.position != 0) {
      move_maker_note(field, entry.position, next, style.big_endian);
    }
    if (std::ssize(field) > width) {
      values += field + std::string(field.size() % 2, '\0');
      field = style.bytes_of(next, width);
    }
    field.resize(width);
    table += concat(style.bytes_of(tag, 2), style.bytes_of(type, 2),
                    style.bytes_of(entry.count, width), field);
  }
  return concat(table, style.bytes_of(last ? 0 : values_at + values.size(), width), values);
}

std::string TiffDirectory::as_exif(bool big_endian) const {
  constexpr std::int64_t kFirst = 8;
  const TiffStyle style{.big_endian = big_endian};
  return file_header(style, kFirst).substr(0, kFirst) + bytes(style, kFirst, true);
}

}  // namespace pixfuse::io
