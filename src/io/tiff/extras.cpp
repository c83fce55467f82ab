#include "io/tiff/extras.hpp"

#include <tiff.h>

#include <charconv>

#include "io/little_endian.hpp"
#include "io/metadata/edits.hpp"
#include "io/metadata/exif.hpp"
#include "io/text.hpp"
#include "io/tiff/description.hpp"
#include "io/tiff/imagej_parts.hpp"
#include "io/tiff/ome.hpp"

namespace pixfuse::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kStackDescription = "stack description";

/// Tags that say how the pixels are stored, which the encoder writes anew.
bool is_structural(int tag) {
  return is_among(tag,
                  {TIFFTAG_IMAGEWIDTH,      TIFFTAG_IMAGELENGTH,       TIFFTAG_BITSPERSAMPLE,
                   TIFFTAG_COMPRESSION,     TIFFTAG_PHOTOMETRIC,       TIFFTAG_FILLORDER,
                   TIFFTAG_STRIPOFFSETS,    TIFFTAG_SAMPLESPERPIXEL,   TIFFTAG_ROWSPERSTRIP,
                   TIFFTAG_STRIPBYTECOUNTS, TIFFTAG_PLANARCONFIG,      TIFFTAG_FREEOFFSETS,
                   TIFFTAG_FREEBYTECOUNTS,  TIFFTAG_GROUP3OPTIONS,     TIFFTAG_GROUP4OPTIONS,
                   TIFFTAG_PREDICTOR,       TIFFTAG_COLORMAP,          TIFFTAG_EXTRASAMPLES,
                   TIFFTAG_SAMPLEFORMAT,    TIFFTAG_JPEGTABLES,        TIFFTAG_ICCPROFILE,
                   TIFFTAG_LERC_PARAMETERS, TIFFTAG_MATTEING,          TIFFTAG_DATATYPE,
                   TIFFTAG_INKSET,          TIFFTAG_INKNAMES,          TIFFTAG_NUMBEROFINKS,
                   TIFFTAG_DOTRANGE,        TIFFTAG_YCBCRCOEFFICIENTS, TIFFTAG_YCBCRSUBSAMPLING,
                   TIFFTAG_SUBIFD}) ||
         (tag >= TIFFTAG_TILEWIDTH && tag <= TIFFTAG_TILEBYTECOUNTS) ||
         (tag >= TIFFTAG_JPEGPROC && tag <= TIFFTAG_JPEGACTABLES);
}

bool is_resolution(int tag) {
  return is_among(tag, {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION, TIFFTAG_RESOLUTIONUNIT});
}

bool is_in_exif(const TagField& field) {
  // Those of Windows: its ratings, and its title, comment, author, keywords and subject.
  const bool is_of_windows =
      is_among(field.tag, {0x4746, 0x4749}) || (field.tag >= 0x9C9B && field.tag <= 0x9C9F);
  return is_of_windows || (field.is_directory() && field.tag != TIFFTAG_SUBIFD) ||
         is_among(field.tag,
                  {TIFFTAG_DOCUMENTNAME, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE, TIFFTAG_MODEL,
                   TIFFTAG_ORIENTATION, TIFFTAG_SOFTWARE, TIFFTAG_DATETIME, TIFFTAG_ARTIST,
                   TIFFTAG_HOSTCOMPUTER, TIFFTAG_COPYRIGHT});
}

bool describes_stack(const TagReader& reader, const TagField& field) {
  return field.tag == TIFFTAG_IMAGEDESCRIPTION && is_stack_description(reader.raw(field));
}

/// Content that holds offsets into the file, or a second state of the picture.
std::string_view content_lost_with(int tag) {
  if (tag == TIFFTAG_IMAGESOURCEDATA) return "Photoshop's layers";
  if (tag >= 33'628 && tag <= 33'631) return "MetaMorph's data about the planes";
  if (tag == 34'412) return "Zeiss's LSM data";
  if (is_among(tag, {34'361, 34'362})) return "FluoView's data";
  if (is_among(tag, {33'471, 33'560})) return "Olympus's SIS data";
  if (tag == 65'420) return "Hamamatsu's NDPI data";
  if (tag == TIFFTAG_GLOBALPARAMETERSIFD) return "the directory of global parameters";
  return tag == 52'545 ? "content credentials (C2PA)" : "";
}

/// Says what a tag's block speaks of.
void describe_block(int tag, std::string_view value, Block& block) {
  const auto set = [&](about::Subjects subjects, std::string_view content = {}) {
    block.subjects = subjects;
    block.content = content;
  };
  // Pixel scale, Intergraph's matrix, tie points, transformation, the three of keys, and RPC.
  if (is_among(tag, {33'550, 33'920, 33'922, 34'264, 34'735, 34'736, 34'737, 50'844}))
    set(about::kPositions | about::kLocation, "GeoTIFF's map coordinates");
  if (tag == 32'932) set(about::kPositions, "annotations");
  if (tag == TIFFTAG_CLIPPATH) set(about::kFraming, "a clipping path");
  if (is_among(tag, {TIFFTAG_WHITEPOINT, TIFFTAG_PRIMARYCHROMATICITIES})) set(about::kColours);
  if (is_among(tag, {TIFFTAG_MINSAMPLEVALUE, TIFFTAG_MAXSAMPLEVALUE, TIFFTAG_SMINSAMPLEVALUE,
                     TIFFTAG_SMAXSAMPLEVALUE, TIFFTAG_TRANSFERFUNCTION, TIFFTAG_GRAYRESPONSECURVE,
                     TIFFTAG_REFERENCEBLACKWHITE, TIFFTAG_YCBCRPOSITIONING, TIFFTAG_BADFAXLINES,
                     TIFFTAG_CLEANFAXDATA, TIFFTAG_CONSECUTIVEBADFAXLINES})) {
    set(about::kStorage | about::kSamples);
  }
  if (tag == TIFFTAG_SUBFILETYPE) set(about::kStorage);
  if (is_among(tag, {kImagejSizesTag, kImagejPartsTag})) {
    set(about::kStorage, "ImageJ's labels, ranges and tables");
    // The types of its parts come first, in the file's byte order.
    if (tag == kImagejPartsTag &&
        contains_any(value.substr(0, 64), {"roi ", " ior", "over", "revo"}))
      set(about::kStorage | about::kPositions, "ImageJ's regions and overlays");
  }
}

void add_stack_description(std::string_view text, Native& native) {
  Block block{std::string(kStackDescription), std::string(text.substr(0, text.find('\0'))),
              about::kStorage};
  if (!text.starts_with('{')) block.content = "all of the stack's description";
  if (author_of(text) == Description::Author::ome && has_ome_regions(block.data)) {
    block.subjects |= about::kPositions;
    block.content = "OME's regions";
  }
  native.add_unknown(std::move(block), text, "the description");
}

/// A comment can only be the description, if there is no other.
void add_comments(const std::vector<std::string>& comments, TiffDirectory& tags, Remarks& remarks) {
  std::string text;
  for (const std::string& comment : comments)
    text += concat(text.empty() ? "" : "\n", comment.c_str());
  if (text.empty()) return;
  if (tags.has(TIFFTAG_IMAGEDESCRIPTION) || is_stack_description(text)) {
    remarks.note("a comment was left out, since TIFF holds only one description");
  } else {
    tags.set_text(TIFFTAG_IMAGEDESCRIPTION, text);
  }
}

void set_block(TiffDirectory& tags, Block::Kind kind, std::string_view data) {
  if (data.empty()) return;
  if (kind == Block::Kind::xmp) tags.set(TIFFTAG_XMLPACKET, TIFF_BYTE, std::string(data));
  if (kind == Block::Kind::iptc) tags.set(TIFFTAG_RICHTIFFIPTC, TIFF_UNDEFINED, std::string(data));
  if (kind == Block::Kind::photoshop) tags.set(TIFFTAG_PHOTOSHOP, TIFF_BYTE, std::string(data));
}

}  // namespace

std::vector<std::byte> read_tiff_exif(Window& file, std::int64_t directory, Native& native) {
  const TagReader reader(file);
  std::vector<TagField> fields = reader.fields(directory);
  std::erase_if(fields, [&](const TagField& field) {
    return !is_in_exif(field) || describes_stack(reader, field);
  });
  TiffDirectory tags;
  if (!tags.copy(reader, fields)) native.lose("damaged tags");
  return copy_bytes(tags.empty() ? "" : tags.as_exif(reader.style().big_endian));
}

void read_tiff_tags(Window& file, std::int64_t directory, Metadata& metadata, Native& native) {
  const TagReader reader(file);
  for (const TagField& field : reader.fields(directory)) {
    if (describes_stack(reader, field)) add_stack_description(reader.raw(field), native);
    if (is_structural(field.tag) || is_in_exif(field)) continue;
    if (const std::string_view content = content_lost_with(field.tag); !content.empty()) {
      native.lose(std::string(content));
      continue;
    }
    if (!reader.holds(field) || type_bytes(field.type) == 0) {
      native.lose("damaged tags");
      continue;
    }
    std::string value(reader.raw(field));
    if (const Block::Kind kind = kind_of_tag(field.tag); kind != Block::Kind::opaque) {
      add_block(metadata, native, kind, "", std::move(value));
      continue;
    }
    reader.style().reorder(value, field.type);
    Block block{concat(field.tag), little_endian(field.type, 2) + value};
    if (is_resolution(field.tag)) block.subjects = about::kStorage;
    describe_block(field.tag, value, block);
    // Tables of numbers, and ImageJ's of colours, can be as smooth as pictures.
    const bool is_table = type_bytes(field.type) > 1 || field.tag == kImagejPartsTag;
    native.add_unknown(std::move(block), is_table ? "" : value, concat("tag ", field.tag));
  }
}

TiffDirectory tags_of(const Metadata& metadata, const Native& native, Remarks& remarks) {
  TiffDirectory tags;
  Window exif(as_text(metadata.exif));
  const TagReader reader(exif);
  std::vector<TagField> fields = reader.fields(reader.first_directory());
  // These would change what a reader takes the file for.
  std::erase_if(fields, [&](const TagField& field) {
    return is_structural(field.tag) || is_resolution(field.tag) || describes_stack(reader, field) ||
           !content_lost_with(field.tag).empty() ||
           is_among(field.tag, {TIFFTAG_SUBFILETYPE, TIFFTAG_OSUBFILETYPE, TIFFTAG_DNGVERSION,
                                TIFFTAG_IMAGEDEPTH, TIFFTAG_YCBCRPOSITIONING,
                                TIFFTAG_REFERENCEBLACKWHITE, TIFFTAG_TRANSFERFUNCTION}) ||
           (field.tag == TIFFTAG_IMAGEDESCRIPTION && !metadata.comments.empty() &&
            reader.raw(field).find_first_not_of(" \0"sv) == std::string_view::npos);
  });
  if (!tags.copy(reader, fields)) remarks.lose("damaged tags of EXIF");
  for (const Block& block : native.blocks) {
    set_block(tags, block.kind, block.data);
    std::uint16_t tag = 0;
    std::from_chars(block.name.data(), block.name.data() + block.name.size(), tag);
    if (tag != 0 && !is_structural(tag) && block.data.size() >= 2)
      tags.set(tag, static_cast<int>(little_endian_at(block.data, 0, 2)), block.data.substr(2));
  }
  set_block(tags, Block::Kind::xmp, metadata.xmp);
  set_block(tags, Block::Kind::iptc, as_text(metadata.iptc));
  add_comments(metadata.comments, tags, remarks);
  return tags;
}

std::string_view stack_description_in(const Native& native) {
  const Block* block = native.find(kStackDescription);
  return block == nullptr ? std::string_view() : block->data;
}

}  // namespace pixfuse::io
