// EXIF is laid out as a TIFF file (sizes in bytes):
//   header     "II" or "MM" (2), 42 (2), offset of the first directory (4)
//   directory  number of entries (2), entries, offset of the next directory (4)
//   entry      tag (2), type (2), count (4), value (4, left-justified) or its offset
#include "io/exif.hpp"

#include <algorithm>

#include "io/codec.hpp"
#include "io/fraction.hpp"

namespace pixfuse::io {
namespace {

using Tag = std::size_t;
constexpr Tag kWidth = 0x0100;
constexpr Tag kHeight = 0x0101;
constexpr Tag kOrientation = 0x0112;
constexpr Tag kXResolution = 0x011A;
constexpr Tag kYResolution = 0x011B;
constexpr Tag kResolutionUnit = 0x0128;
constexpr Tag kThumbnail = 0x0201;
constexpr Tag kThumbnailBytes = 0x0202;
constexpr Tag kCameraDirectory = 0x8769;
constexpr Tag kPixelWidth = 0xA002;
constexpr Tag kPixelHeight = 0xA003;
constexpr std::size_t kLongType = 4;
constexpr std::size_t kEntryBytes = 12;

/// The place of a number. Whatever is absent has no bytes, and reads as 0.
struct Field {
  std::size_t at = 0;
  std::size_t bytes = 0;
};

template <class Byte>
class Exif {
 public:
  explicit Exif(std::span<Byte> data)
      : data_(data), big_endian_(as_text(data).starts_with('M')), main_(get({4, 4})) {}

  [[nodiscard]] std::size_t get(Field field) const {
    std::size_t value = 0;
    for (std::size_t i = 0; i < field.bytes && holds(field); ++i)
      value = value << 8 | std::to_integer<std::size_t>(byte(field, i));
    return value;
  }

  void set(Field field, std::size_t value) {
    for (std::size_t i = field.bytes; i > 0 && holds(field); --i, value >>= 8)
      byte(field, i - 1) = static_cast<std::byte>(value);
  }

  [[nodiscard]] Field find(Tag tag) const { return find(tag, main_); }

  [[nodiscard]] Field find(Tag tag, std::size_t directory) const {
    const std::size_t entries = directory == 0 ? 0 : get({directory, 2});
    for (std::size_t i = 0; i < entries; ++i) {
      const std::size_t entry = directory + 2 + kEntryBytes * i;
      if (get({entry, 2}) == tag) return {entry + 8, get({entry + 2, 2}) == kLongType ? 4U : 2U};
    }
    return {};
  }

  /// The numerator (0) or denominator (1) of a fraction.
  [[nodiscard]] Field term(Tag tag, std::size_t which) const {
    const Field field = find(tag);
    return field.bytes == 0 ? field : Field{get({field.at, 4}) + 4 * which, 4};
  }

  [[nodiscard]] Field link_to_thumbnail() const {
    return main_ == 0 ? Field{} : Field{main_ + 2 + kEntryBytes * get({main_, 2}), 4};
  }

  /// 0 if it is not a length.
  [[nodiscard]] double inches_per_unit() const {
    const std::size_t unit = get(find(kResolutionUnit));
    return unit == 3 ? kInchesPerMetre / 100 : (unit == 1 ? 0 : 1);
  }

  [[nodiscard]] bool holds(Field field) const { return field.at + field.bytes <= data_.size(); }

 private:
  /// From the most significant.
  [[nodiscard]] Byte& byte(Field field, std::size_t i) const {
    return data_[field.at + (big_endian_ ? i : field.bytes - 1 - i)];
  }

  std::span<Byte> data_;
  bool big_endian_;
  std::size_t main_;
};

}  // namespace

std::vector<std::byte> bare_exif(std::span<const std::byte> data) {
  if (as_text(data).starts_with(std::string_view("Exif\0\0", 6))) data = data.subspan(6);
  return {data.begin(), data.end()};
}

int exif_orientation(std::span<const std::byte> exif) {
  const Exif tags(exif);
  const std::size_t value = tags.get(tags.find(kOrientation));
  return value >= 1 && value <= 8 ? static_cast<int>(value) : kUpright;
}

std::optional<Resolution> exif_resolution(std::span<const std::byte> exif) {
  const Exif tags(exif);
  const auto value = [&](Tag tag) {
    return static_cast<double>(tags.get(tags.term(tag, 0))) /
           static_cast<double>(tags.get(tags.term(tag, 1)));
  };
  return resolution_of(value(kXResolution), value(kYResolution), tags.inches_per_unit());
}

void mark_upright(std::span<std::byte> exif) {
  Exif tags(exif);
  tags.set(tags.find(kOrientation), kUpright);
}

void refresh_exif(std::span<std::byte> exif, Size size, std::optional<Resolution> resolution) {
  Exif tags(exif);
  const std::size_t camera = tags.get(tags.find(kCameraDirectory));
  for (const Field field : {tags.find(kWidth), tags.find(kPixelWidth, camera)})
    tags.set(field, size.width);
  for (const Field field : {tags.find(kHeight), tags.find(kPixelHeight, camera)})
    tags.set(field, size.height);

  if (const double unit = tags.inches_per_unit(); resolution && unit != 0) {
    for (const Tag tag : {kXResolution, kYResolution}) {
      const Fraction value =
          to_fraction(unit * (tag == kXResolution ? resolution->x : resolution->y));
      tags.set(tags.term(tag, 0), value.numerator);
      tags.set(tags.term(tag, 1), value.denominator);
    }
  }

  const Field link = tags.link_to_thumbnail();
  const std::size_t directory = tags.get(link);
  const Field thumbnail{tags.get(tags.find(kThumbnail, directory)),
                        tags.get(tags.find(kThumbnailBytes, directory))};
  if (thumbnail.at != 0) tags.set(thumbnail, 0);
  tags.set(link, 0);
}

}  // namespace pixfuse::io
