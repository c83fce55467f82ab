#include "io/metadata/exif.hpp"

#include <tiff.h>

#include "io/codec.hpp"
#include "io/fraction.hpp"
#include "io/jpeg/segments.hpp"
#include "io/text.hpp"
#include "io/tiff/directory.hpp"
#include "io/tiff/tag_reader.hpp"

namespace pixfuse::io {
namespace {

/// The tags of the main directory, and of the camera's.
class ExifTags {
 public:
  explicit ExifTags(std::string_view exif)
      : window_(exif), reader_(window_), main_(reader_.fields(reader_.first_directory())) {}

  [[nodiscard]] const TagReader& reader() const { return reader_; }
  [[nodiscard]] std::optional<TagField> main(int tag) const { return find_field(main_, tag); }
  [[nodiscard]] std::optional<TagField> camera(int tag) const {
    const std::int64_t directory = number(TIFFTAG_EXIFIFD);
    return directory == 0 ? std::nullopt : find_field(reader_.fields(directory), tag);
  }

  /// Of the main directory; 0 if it is absent.
  [[nodiscard]] std::int64_t number(int tag, int index = 0) const {
    const std::optional<TagField> field = main(tag);
    return field ? reader_.number(*field, index) : 0;
  }

  /// 0 if it is not a length.
  [[nodiscard]] double inches_per_unit() const {
    const std::int64_t unit = number(TIFFTAG_RESOLUTIONUNIT);
    return unit == RESUNIT_CENTIMETER ? kInchesPerMetre / 100 : (unit == RESUNIT_NONE ? 0 : 1);
  }

  void set_whole(std::string& exif, const std::optional<TagField>& field,
                 std::int64_t value) const {
    if (!field || field->count != 1 || !field->is_inline) return;
    const bool is_short = field->type == TIFF_SHORT && value <= UINT16_MAX;
    reader_.style().put(exif, field->entry_at + 2, 2, is_short ? TIFF_SHORT : TIFF_LONG);
    reader_.style().put(exif, field->value_at, is_short ? 2 : 4, value);
  }

  void set_fraction(std::string& exif, const std::optional<TagField>& field, double value) const {
    if (!field || field->type != TIFF_RATIONAL || field->count < 1) return;
    const Fraction fraction = to_fraction(value);
    reader_.style().put(exif, field->value_at, 4, fraction.numerator);
    reader_.style().put(exif, field->value_at + 4, 4, fraction.denominator);
  }

 private:
  Window window_;
  TagReader reader_;
  std::vector<TagField> main_;
};

}  // namespace

std::string_view bare_exif(std::string_view data) {
  return data.starts_with(kExifPrefix) ? data.substr(kExifPrefix.size()) : data;
}

std::optional<int> exif_orientation(std::string_view exif) {
  const std::int64_t value = ExifTags(exif).number(TIFFTAG_ORIENTATION);
  return value >= 1 && value <= 8 ? std::optional(static_cast<int>(value)) : std::nullopt;
}

std::string exif_for_viewing(int orientation, std::optional<Resolution> resolution) {
  TiffDirectory tags;
  if (orientation != kUpright) tags.set_shorts(TIFFTAG_ORIENTATION, {orientation});
  if (resolution) {
    tags.set_fraction(TIFFTAG_XRESOLUTION, resolution->x);
    tags.set_fraction(TIFFTAG_YRESOLUTION, resolution->y);
  }
  return tags.empty() ? "" : tags.as_exif(false);
}

bool names_adobe_rgb(std::string_view exif) {
  // DCF's way is "uncalibrated", with the index R03. Some makers write a colour space of 2.
  constexpr int kSrgbSpace = 1;
  constexpr int kAdobeSpace = 2;
  constexpr int kIndexTag = 1;
  const ExifTags tags(exif);
  const TagReader& reader = tags.reader();
  const std::int64_t space = reader.number(tags.camera(EXIFTAG_COLORSPACE).value_or(TagField()));
  if (space == kSrgbSpace || space == kAdobeSpace) return space == kAdobeSpace;
  const std::optional<TagField> directory = tags.camera(TIFFTAG_INTEROPERABILITYIFD);
  if (!directory) return false;
  const std::optional<TagField> index =
      find_field(reader.fields(reader.number(*directory)), kIndexTag);
  return index && reader.raw(*index).starts_with("R03");
}

std::optional<Resolution> exif_resolution(std::string_view exif) {
  const ExifTags tags(exif);
  const auto value = [&](int tag) {
    return static_cast<double>(tags.number(tag, 0)) / static_cast<double>(tags.number(tag, 1));
  };
  return resolution_of(value(TIFFTAG_XRESOLUTION), value(TIFFTAG_YRESOLUTION),
                       tags.inches_per_unit());
}

bool has_maker_note(std::string_view exif) {
  return ExifTags(exif).camera(EXIFTAG_MAKERNOTE).has_value();
}

void mark_exif_upright(std::string& exif) {
  const ExifTags tags(exif);
  tags.set_whole(exif, tags.main(TIFFTAG_ORIENTATION), kUpright);
}

void refresh_exif(std::string& exif, Size size, std::optional<Resolution> resolution) {
  const ExifTags tags(exif);
  for (const auto& field : {tags.main(TIFFTAG_IMAGEWIDTH), tags.camera(EXIFTAG_PIXELXDIMENSION)})
    tags.set_whole(exif, field, size.width);
  for (const auto& field : {tags.main(TIFFTAG_IMAGELENGTH), tags.camera(EXIFTAG_PIXELYDIMENSION)})
    tags.set_whole(exif, field, size.height);
  if (const double unit = tags.inches_per_unit(); resolution && unit != 0) {
    tags.set_fraction(exif, tags.main(TIFFTAG_XRESOLUTION), unit * resolution->x);
    tags.set_fraction(exif, tags.main(TIFFTAG_YRESOLUTION), unit * resolution->y);
  }
}

Block::Kind kind_of_tag(int tag) {
  if (tag == TIFFTAG_XMLPACKET) return Block::Kind::xmp;
  if (tag == TIFFTAG_RICHTIFFIPTC) return Block::Kind::iptc;
  return tag == TIFFTAG_PHOTOSHOP ? Block::Kind::photoshop : Block::Kind::opaque;
}

}  // namespace pixfuse::io
