#include "io/tiff/tag_reader.hpp"

#include <tiff.h>

#include "io/codec.hpp"
#include "io/little_endian.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

/// Larger than any file, and small enough for sums and products.
constexpr std::uint64_t kLargestNumber = std::uint64_t{1} << 56;
/// EXIF 3's text in UTF-8.
constexpr int kUtf8Type = 129;

int word_bytes(int type) {
  return type == TIFF_RATIONAL || type == TIFF_SRATIONAL ? 4 : std::max(type_bytes(type), 1);
}

}  // namespace

int type_bytes(int type) {
  constexpr std::array kSizes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
  if (type == kUtf8Type) return 1;
  return type >= 0 && type < std::ssize(kSizes) ? kSizes[type] : 0;
}

std::string TiffStyle::bytes_of(std::uint64_t value, int size) const {
  std::string bytes = little_endian(value, size);
  if (big_endian) std::ranges::reverse(bytes);
  return bytes;
}

void TiffStyle::put(std::span<char> bytes, std::int64_t at, int size, std::uint64_t value) const {
  if (at >= 0 && at + size <= std::ssize(bytes))
    std::ranges::copy(bytes_of(value, size), bytes.begin() + at);
}

void TiffStyle::reorder(std::string& value, int type) const {
  const int size = word_bytes(type);
  if (big_endian)
    swap_bytes(std::as_writable_bytes(std::span(value)).first(value.size() / size * size), size);
}

bool TagField::is_directory() const {
  const bool is_known =
      is_among(tag, {TIFFTAG_EXIFIFD, TIFFTAG_GPSIFD, TIFFTAG_INTEROPERABILITYIFD});
  return count == 1 && (is_among(type, {TIFF_IFD, TIFF_IFD8}) ||
                        (is_known && is_among(type, {TIFF_LONG, TIFF_SLONG, TIFF_LONG8})));
}

std::optional<TagField> find_field(std::span<const TagField> fields, int tag) {
  const auto found = std::ranges::find(fields, tag, &TagField::tag);
  return found == fields.end() ? std::nullopt : std::optional(*found);
}

TagReader::TagReader(Window& file, std::int64_t base) : file_(file), base_(base) {
  style_.big_endian = file.at(base, 1) == "M";
  style_.big = number_at(base + 2, 2) == TIFF_VERSION_BIG;
}

std::int64_t TagReader::first_directory() const {
  return base_ + number_at(base_ + style_.offset_bytes(), style_.offset_bytes());
}

std::int64_t TagReader::link_at(std::int64_t directory, std::size_t entries) const {
  return directory + style_.count_bytes() +
         static_cast<std::int64_t>(entries) * style_.entry_bytes();
}

std::vector<TagField> TagReader::fields(std::int64_t directory, std::int64_t most) const {
  std::vector<TagField> found;
  const int width = style_.offset_bytes();
  const std::int64_t count = std::min(number_at(directory, style_.count_bytes()), most);
  while (std::ssize(found) < count && link_at(directory, found.size() + 1) <= file_.size()) {
    const std::int64_t at = link_at(directory, found.size());
    TagField field{static_cast<int>(number_at(at, 2)), static_cast<int>(number_at(at + 2, 2)),
                   number_at(at + 4, width), at, at + 4 + width};
    field.is_inline = field.bytes() <= width;
    if (!field.is_inline) field.value_at = base_ + number_at(field.value_at, width);
    found.push_back(field);
  }
  return found;
}

std::int64_t TagReader::number_at(std::int64_t at, int size) const {
  const std::string_view bytes = file_.at(at, size);
  if (std::ssize(bytes) < size) return 0;
  std::uint64_t value = 0;
  for (int i = 0; i < size; ++i)
    value = value << 8 | static_cast<std::uint8_t>(bytes[style_.big_endian ? i : size - 1 - i]);
  return static_cast<std::int64_t>(std::min(value, kLargestNumber));
}

std::int64_t TagReader::number(const TagField& field, std::int64_t index) const {
  const int size = word_bytes(field.type);
  return (index + 1) * size > field.bytes() ? 0 : number_at(field.value_at + index * size, size);
}

std::string_view TagReader::raw(const TagField& field) const {
  return holds(field) ? file_.at(field.value_at, field.bytes()) : std::string_view();
}

}  // namespace pixfuse::io
