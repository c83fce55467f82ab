// The kinds of metadata, and whole files on their way through a replacement in place.
#include <tiff.h>

#include "fuzz/targets.hpp"
#include "io/file_writer.hpp"
#include "io/jpeg/segments.hpp"
#include "io/metadata/edits.hpp"
#include "io/metadata/exif.hpp"
#include "io/metadata/photoshop.hpp"
#include "io/metadata/xmp.hpp"
#include "io/replacement.hpp"
#include "io/tiff/directory.hpp"
#include "io/tiff/extras.hpp"

namespace pixfuse::fuzz {
namespace {

using namespace std::string_literals;
using Kind = io::Block::Kind;

std::string file_of(std::string_view extension, const Format& format, const Metadata& metadata = {},
                    const WriteOptions& options = {}) {
  const std::vector<std::uint8_t> samples(format.frame_bytes(), 255);
  return std::string(
      io::as_text(encode(ConstView(samples.data(), format), extension, options, metadata)));
}

/// Takes a block through all that reading, a pipeline and writing do to it.
Metadata edited(Kind kind, std::string_view input) {
  Metadata metadata{.resolution = Resolution{300, 1e-8}};
  io::Native native;
  io::add_block(metadata, native, kind, "", std::string(input));
  io::drop_pictures(metadata, native);
  io::mark_upright(metadata, native, 6);
  io::refresh(metadata, native, {70'000, 3});
  io::drop_location(metadata, native);
  io::drop_outdated(metadata, native, ~0U);
  return metadata;
}

std::vector<std::string> xmp_seeds() {
  return {R"(<?xpacket begin=""?><x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="r">)"
          R"(<rdf:Description xmlns:t="http://ns.adobe.com/tiff/1.0/" t:Orientation="6" )"
          R"(exif:GPSLatitude="48,51N" GDepth:Data="AAAA"><t:ImageWidth>9</t:ImageWidth>)"
          R"(<xmp:Thumbnails/><mwg-rs:Regions/><dc:title>)" +
          std::string(400, 't') + "</dc:title></rdf:Description></rdf:RDF></x:xmpmeta>"};
}

void parse_xmp(std::string_view input) {
  constexpr std::size_t kRoom = 500;
  Metadata metadata = edited(Kind::xmp, input);
  require(!io::drop_xmp_location(metadata.xmp), "a location is gone at the first try");
  std::optional<io::PartedXmp> parts = io::part_xmp(std::string(input), kRoom);
  require(!parts || parts->standard.size() <= kRoom, "the standard packet fits");
  if (parts) io::join_xmp(parts->standard, parts->extension);
}

std::vector<std::string> photoshop_seeds() {
  return {io::iptc_resource("\x1C\2\x5A\0\5Paris\x1C\2\xCA\x80\2\0\1p"s) +
          "8BIM\4\14\1n\0\0\0\1t\0"s + "8BIM\3\xED\0\0\0\0\0\20"s + std::string(16, '\1') +
          "8BIM\4\x24\0\0\0\0\0\4<a/>"s};
}

std::vector<std::string> exif_seeds() {
  constexpr std::int64_t kFirst = io::TiffDirectory::kHeaderBytes;
  io::TiffDirectory note;
  note.set(0x0100, TIFF_UNDEFINED, file_of("jpg", {1, 1}));
  note.set_long(0x0088, 400);
  note.set_long(0x0089, 300);
  io::TiffDirectory tags;
  tags.set_long(TIFFTAG_IMAGEWIDTH, 640);
  tags.set_shorts(TIFFTAG_ORIENTATION, {6});
  tags.set_fraction(TIFFTAG_XRESOLUTION, 72);
  tags.set_fraction(TIFFTAG_YRESOLUTION, 96.5);
  tags.set_shorts(TIFFTAG_RESOLUTIONUNIT, {3});
  tags.set(TIFFTAG_XMLPACKET, TIFF_BYTE, "<a GPSAltitude='1'/>");
  tags.set_long(TIFFTAG_EXIFIFD, kFirst);
  tags.set(EXIFTAG_MAKERNOTE, TIFF_UNDEFINED, "OLYMP\0\1\0"s + note.bytes({}, 8, true));
  tags.set_shorts(EXIFTAG_PIXELYDIMENSION, {480});
  io::TiffDirectory thumbnail;
  thumbnail.set_long(TIFFTAG_JPEGIFOFFSET, 8);
  thumbnail.set_long(TIFFTAG_JPEGIFBYTECOUNT, 8);
  const std::string main =
      io::TiffDirectory::file_header({}, kFirst) + tags.bytes({}, kFirst, false);
  tags.set_long(TIFFTAG_GPSIFD, 10);
  return {main + thumbnail.bytes({}, std::ssize(main), true), tags.as_exif(true),
          "Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\3\0\0\0\0\0\0"s};
}

void parse_exif(std::string_view input) {
  const int orientation = io::exif_orientation(input).value_or(io::kUpright);
  require(orientation >= 1 && orientation <= 8, "an orientation is one of the eight");
  const std::optional<Resolution> resolution = io::exif_resolution(input);
  require(!resolution || (resolution->x > 0 && resolution->y > 0), "a resolution is positive");
  const Metadata metadata = edited(Kind::exif, input);
  require(metadata.exif.size() <= input.size(), "EXIF does not grow");
  io::Remarks remarks;
  require(!io::tags_of(metadata, {}, remarks).as_exif(true).empty(), "EXIF can go into a TIFF");
}

std::vector<std::string> replacement_seeds() {
  const Metadata all{.resolution = Resolution{300, 300},
                     .exif = io::copy_bytes(exif_seeds().front()),
                     .xmp = xmp_seeds().front(),
                     .iptc = io::copy_bytes("\x1C\2\x5A\0\5Paris"s),
                     .comments = {"a comment"}};
  std::vector<std::string> seeds;
  for (const char* extension : {"jpg", "png", "tif", "webp", "bmp", "ppm", "npy"})
    seeds.push_back(file_of(extension, {5, 3, 3}, all));
  for (const char* extension : {"png", "tif", "bmp", "pbm"})
    seeds.push_back(file_of(extension, {9, 2}, {}, {.bits = 1}));
  for (const char* extension : {"jpg", "png", "webp", "bmp"})
    seeds.push_back(file_of(extension, {2, 2}) + file_of(extension, {3, 2}));
  io::TiffDirectory index;
  index.set(0xB002, TIFF_UNDEFINED, std::string(32, '\0'));
  const std::string jpeg = file_of("jpg", {2, 2});
  seeds.push_back("\xFF\xD8" +
                  io::segment_bytes(io::marker::kProfile, "MPF\0"s + index.as_exif(false)) +
                  jpeg.substr(2) + jpeg);
  return seeds;
}

void replace_in_memory(std::string_view input) {
  constexpr std::int64_t kMostPagesReplaced = 8;
  const ReadOptions options{.max_pixels = 1 << 12,
                            .max_memory = 1 << 24,
                            .keep_all = true,
                            .strip_gps = input.size() % 2 == 0};
  Reader reader(bytes_of(input), options);
  if (reader.pages() > kMostPagesReplaced) return;
  const Pipeline flip = Pipeline::parse("flip horizontal");
  io::losses_in_place(reader, flip, {.device = Device::cpu()}, {});
  std::vector<std::byte> replaced;
  const io::File file = io::open_in_memory(replaced);
  io::FileWriter writer(reader.format_name(), {}, reader.stack(),
                        io::FileWriter::Purpose::replacement, [&] { return file.get(); });
  while (!reader.at_end()) {
    const Page page = reader.read();
    writer.add(page.image, page.metadata);
  }
  writer.finish();
  io::flush(file.get());
  bool is_readable = true;
  try {
    Reader again(replaced);
    while (!again.at_end()) again.read();
    is_readable = again.pages() == reader.pages();
  } catch (const Error&) {
    is_readable = false;
  }
  require(is_readable, "a replacement can be read, and has all pages");
  if (reader.format_name() == "JPEG") io::copy_jpeg(bytes_of(input), options);
}

std::vector<std::string> native_seeds() {
  std::vector<std::string> seeds;
  for (const std::string& file : replacement_seeds())
    seeds.emplace_back(
        io::as_text(Reader(bytes_of(file), {.keep_all = true}).peek().metadata.native));
  return seeds;
}

/// A program can hand a writer any bytes.
void parse_native(std::string_view input) {
  const io::Native native = io::Native::unpack(bytes_of(input));
  if (!native.format.empty()) file_of(native.format, {2, 2, 3}, {.native = io::copy_bytes(input)});
}

}  // namespace

Target exif() { return {"exif", exif_seeds, parse_exif}; }
Target xmp() { return {"xmp", xmp_seeds, parse_xmp}; }
Target photoshop() {
  return {"photoshop", photoshop_seeds,
          [](std::string_view input) { edited(Kind::photoshop, input); }};
}
Target native() { return {"native", native_seeds, parse_native}; }
Target replacement() { return {"replacement", replacement_seeds, replace_in_memory}; }

}  // namespace pixfuse::fuzz
