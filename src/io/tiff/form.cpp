#include "io/tiff/form.hpp"

#include "core/numbers.hpp"
#include "io/jpeg/extras.hpp"
#include "io/jpeg/segments.hpp"
#include "io/little_endian.hpp"
#include "io/sample_survey.hpp"
#include "io/text.hpp"
#include "io/tiff/meaning_tags.hpp"

namespace pixfuse::io {
namespace {

constexpr std::int64_t kStripBytes = 256 << 10;
constexpr std::int64_t kLongestJpegSide = 65'500;

int compression_code(Compression compression, bool bilevel) {
  switch (compression) {
    case Compression::automatic: return bilevel ? COMPRESSION_CCITTFAX4 : COMPRESSION_ADOBE_DEFLATE;
    case Compression::none: break;
    case Compression::deflate: return COMPRESSION_ADOBE_DEFLATE;
    case Compression::lzw: return COMPRESSION_LZW;
    case Compression::packbits: return COMPRESSION_PACKBITS;
    case Compression::zstd: return COMPRESSION_ZSTD;
    case Compression::g3: return COMPRESSION_CCITTFAX3;
    case Compression::g4: return COMPRESSION_CCITTFAX4;
  }
  return COMPRESSION_NONE;
}

bool is_fax(int compression) {
  return is_among(compression,
                  {COMPRESSION_CCITTRLE, COMPRESSION_CCITTFAX3, COMPRESSION_CCITTFAX4});
}

bool takes_predictor(int compression) {
  return is_among(compression, {COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,
                                COMPRESSION_LZMA, COMPRESSION_ZSTD});
}

/// The predictor for floats is left out, since ImageJ and plain tifffile lack it.
int usual_predictor(int compression, SampleCode code) {
  return takes_predictor(compression) && code.is_native() && code.kind != SampleCode::Kind::real
             ? PREDICTOR_HORIZONTAL
             : 0;
}

int small_number(const Native& native, std::string_view key) {
  return static_cast<int>(native.number(key));
}

SampleCode source_code(const Native& native) {
  return {static_cast<SampleCode::Kind>(native.number("kind")), small_number(native, "bits")};
}

/// The tables that the strips share, and then the first strip's own segments.
std::string jpeg_coding_of(const TiffFile& file, Window& bytes) {
  std::uint32_t size = 0;
  const char* data = nullptr;
  if (TIFFGetField(file.get(), TIFFTAG_JPEGTABLES, &size, &data) == 0) size = 0;
  Window tables({data, size});
  return coding_segments(tables, 0) +
         coding_segments(bytes, static_cast<std::int64_t>(TIFFGetStrileOffset(file.get(), 0)));
}

}  // namespace

void record_tiff_form(const TiffFile& file, const TiffLayout& layout, Window& bytes,
                      Native& native) {
  const TagReader reader(bytes);
  const std::vector<TagField> fields =
      reader.fields(static_cast<std::int64_t>(TIFFCurrentDirOffset(file.get())));
  const auto record = [&](std::string key, std::int64_t value) {
    native.storage[std::move(key)] = concat(value);
  };
  const auto record_tag = [&](std::string key, int tag) {
    if (const auto field = find_field(fields, tag))
      record(std::move(key), reader.number(*field, field->count - 1));
  };
  record("big", reader.style().big);
  record("big-endian", reader.style().big_endian);
  record("width", layout.format.width);
  record("height", layout.format.height);
  record("channels", layout.format.channels);
  record("kind", static_cast<int>(layout.code.kind));
  record("bits", layout.code.bits);
  record("in planes", layout.in_planes);
  record("tile width", layout.tiled ? layout.block_width : 0);
  record("block height", layout.tiled ? layout.block_height : layout.format.height);
  // From the file, since libtiff parts one long strip into short ones.
  if (!layout.tiled) record_tag("block height", TIFFTAG_ROWSPERSTRIP);
  record("compression", layout.compression);
  record("photometric", PHOTOMETRIC_MINISBLACK);
  record(layout.has_display_table ? "shown as" : "photometric",
         file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK));
  record("premultiplied", layout.premultiplied);
  record("profile at", find_field(fields, TIFFTAG_ICCPROFILE).value_or(TagField()).value_at);
  record_tag("sample format", TIFFTAG_SAMPLEFORMAT);
  record_tag("predictor", TIFFTAG_PREDICTOR);
  record_tag("fill order", TIFFTAG_FILLORDER);
  record_tag("fax options", layout.compression == COMPRESSION_CCITTFAX3 ? TIFFTAG_GROUP3OPTIONS
                                                                        : TIFFTAG_GROUP4OPTIONS);
  if (layout.compression == COMPRESSION_JPEG)
    native.storage.emplace(kJpegCoding, jpeg_coding_of(file, bytes));
  if (const auto map = find_field(fields, TIFFTAG_COLORMAP); map && map->type == TIFF_SHORT) {
    std::string& value = native.storage["colour map"] = reader.raw(*map);
    reader.style().reorder(value, TIFF_SHORT);
  }

  if (const std::string loss = loss_in_reading(layout.code); !loss.empty()) native.lose(loss);
  if (layout.colours == TiffLayout::Colours::inks) native.lose("CMYK inks");
  if (layout.colours == TiffLayout::Colours::lab) native.lose("Lab samples");
  if (layout.colours == TiffLayout::Colours::palette && layout.code.bits > 8)
    native.lose("a palette of over 256 colours");
  if (layout.colours == TiffLayout::Colours::indices && !holds_indices(layout.format))
    native.lose(std::string(kPaletteLoss));
  const bool is_jpeg = is_among(layout.compression, {COMPRESSION_JPEG, COMPRESSION_OJPEG});
  if (layout.colours == TiffLayout::Colours::by_libtiff &&
      !(is_jpeg && native.number("photometric") <= PHOTOMETRIC_YCBCR))
    native.lose(native.number("photometric") == PHOTOMETRIC_YCBCR ? "YCbCr samples"
                                                                  : "Lab or LogLuv samples");
}

TiffForm::TiffForm(const ConstView& page, const WriteOptions& options, const Native& native,
                   bool wants_planes, Remarks& remarks)
    : format(page.format()),
      samples(format.channels),
      code(options.bits == 1 ? SampleCode{.bits = 1} : SampleCode::of(format.type)),
      photometric(colours_of(format) >= 3
                      ? PHOTOMETRIC_RGB
                      : (code.bits == 1 ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK)),
      block_width(format.width),
      // Programs that put scans into PDF files want a page of fax data in one piece.
      block_height(code.bits == 1 ? format.height
                                  : std::clamp<std::int64_t>(kStripBytes / format.row_bytes(), 1,
                                                             format.height)),
      compression(compression_code(options.compression, code.bits == 1)) {
  const bool has_source = !native.storage.empty();
  const int source_photometric = small_number(native, "photometric");
  if (has_source && format.channels == native.number("channels") &&
      source_photometric <= PHOTOMETRIC_RGB &&
      (source_photometric == PHOTOMETRIC_RGB
           ? colours_of(format) >= 3
           : format.type != Type::f32 || source_photometric != PHOTOMETRIC_MINISWHITE)) {
    photometric = source_photometric;
  }
  extras.assign(samples - (photometric == PHOTOMETRIC_RGB ? 3 : 1), EXTRASAMPLE_UNSPECIFIED);
  if (format.alpha)
    extras.back() =
        native.number("premultiplied") != 0 ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
  if (has_source && !options.bits) follow_samples(page, native, remarks);
  if (const Integers integers = format.meaning.integers;
      !has_source && integers != Integers::none && format.type == Type::f32 &&
      holds_samples(SampleCode::of(integers), page)) {
    code = SampleCode::of(integers);
  }
  if (const std::optional<double> mark = no_data_in(native);
      mark && !format.meaning.no_data && !indexed && photometric != PHOTOMETRIC_MINISWHITE &&
      has_sample(page, static_cast<float>(*mark))) {
    drops_no_data = true;
    remarks.note("the value for no data was dropped, since samples that are not missing have it");
  }
  predictor = usual_predictor(compression, code);
  if (!has_source) {
    in_planes = wants_planes && samples > 1;
    if (options.compression == Compression::automatic) suit_imagej();
    return;
  }
  if (native.storage.contains("shown as") && samples == 1 && code.bits == native.number("bits")) {
    shown_as = small_number(native, "shown as");
    colour_map = native.text("colour map");
  }
  states_kind = native.storage.contains("sample format");
  if (options.compression == Compression::automatic) follow_compression(native, remarks);
  follow_blocks(native);
  is_as_before = code.bits == native.number("bits") && photometric == source_photometric &&
                 compression == native.number("compression");
}

/// Up to version 1.53 it ignores Deflate's predictor, and later ones refuse that for 16-bit colour.
/// Where 16-bit colour is compressed, it assumes three samples side by side.
void TiffForm::suit_imagej() {
  predictor = 0;
  if (code.bits == 16 && samples >= 3 && (samples > 3 || in_planes)) compression = COMPRESSION_NONE;
}

void TiffForm::follow_samples(const ConstView& page, const Native& native, Remarks& remarks) {
  if (native.number("photometric") == PHOTOMETRIC_PALETTE)
    return follow_palette(page, native, remarks);
  const SampleCode source = source_code(native);
  if (source.type() != format.type) return;  // the pipeline has converted them
  const bool is_rescaled = format.type == Type::u16 && source.bits < 16 &&
                           format.meaning.white != source.meaning().white;
  if (!is_rescaled && holds_samples(source, page)) {
    code = source;
  } else if (format.type == Type::f32) {
    remarks.lose(name_of(source), ", which cannot hold the result");
  } else {
    remarks.note_wider(source.bits, code.bits);
    if (photometric == PHOTOMETRIC_MINISWHITE) photometric = PHOTOMETRIC_MINISBLACK;
  }
}

void TiffForm::follow_palette(const ConstView& page, const Native& native, Remarks& remarks) {
  const std::string_view map = native.text("colour map");
  const int bits = small_number(native, "bits");
  const bool has_indices = native.number(kReadAsIndices) != 0;
  if (format.channels != (has_indices ? 1 : 3) || format.alpha || bits > 8 ||
      map.size() != std::size_t{6} << bits)
    return remarks.note("the result was stored without a palette");
  std::vector<Rgba> palette(std::size_t{1} << bits, {0, 0, 0, 255});
  // Some old programs wrote levels of 8 bits, rather than of 16.
  bool is_deep = false;
  for (std::size_t at = 1; at < map.size(); at += 2) is_deep |= map[at] != 0;
  for (std::size_t i = 0; i < 3 * palette.size(); ++i)
    palette[i % palette.size()][i / palette.size()] = map[2 * i + (is_deep ? 1 : 0)];
  indexed = has_indices ? keep_indices(page, palette, remarks)
                        : index_colours(page, palette, 256, native, remarks);
  if (!indexed) return;
  samples = 1;
  photometric = PHOTOMETRIC_PALETTE;
  code = {.bits = indexed->palette.size() > palette.size() ? 8 : bits, .stretches = false};
  colour_map = map;
  if (!indexed->is_new) return;
  colour_map.clear();
  indexed->palette.resize(std::size_t{1} << code.bits);
  for (int c = 0; c < 3; ++c) {
    for (const Rgba& entry : indexed->palette) colour_map += little_endian(257 * entry[c], 2);
  }
}

void TiffForm::follow_compression(const Native& native, Remarks& remarks) {
  const int source = small_number(native, "compression");
  const bool is_jpeg = is_among(source, {COMPRESSION_JPEG, COMPRESSION_OJPEG});
  const bool suits_jpeg = code.bits == 8 && format.type == Type::u8 && extras.empty() && !indexed &&
                          format.width <= kLongestJpegSide;
  if (is_jpeg
          ? !suits_jpeg
          : (is_fax(source) ? code.bits != 1 || samples != 1
                            : !takes_predictor(source) &&
                                  !is_among(source, {COMPRESSION_NONE, COMPRESSION_PACKBITS}))) {
    return remarks.note(
        "the source's compression cannot store the result, so a lossless one was used");
  }
  compression = is_jpeg ? COMPRESSION_JPEG : source;
  fill_order = is_jpeg ? std::min(small_number(native, "fill order"), 1)
                       : small_number(native, "fill order");
  // Its bit for rows that are left uncompressed is not one that libtiff writes.
  if (is_fax(source) && native.storage.contains("fax options"))
    fax_options = native.number("fax options") &
                  (source == COMPRESSION_CCITTFAX3 ? GROUP3OPT_2DENCODING | GROUP3OPT_FILLBITS : 0);
  predictor = small_number(native, "predictor");
  const bool suits_predictor = predictor == PREDICTOR_FLOATINGPOINT
                                   ? code.kind == SampleCode::Kind::real
                                   : code.bits % 8 == 0;
  if (predictor > PREDICTOR_NONE && !(suits_predictor && takes_predictor(compression)))
    predictor = usual_predictor(compression, code);
  if (!is_jpeg) return;

  const std::string_view stored = native.text(kJpegCoding);
  jpeg = stored.empty() ? JpegCoding() : JpegCoding(stored);
  jpeg->is_progressive = false;
  jpeg->has_own_huffman_tables = false;  // the strips share theirs
  jpeg->is_rgb = native.number("photometric") == PHOTOMETRIC_RGB;
  if (jpeg->is_rgb) jpeg->override_with({.subsampling = Subsampling::yuv444});
  if (samples == 3 && !jpeg->is_rgb) photometric = PHOTOMETRIC_YCBCR;
}

void TiffForm::follow_blocks(const Native& native) {
  constexpr std::int64_t kUnit = 16;  // of a tile's sides
  in_planes = native.number("in planes") != 0 && samples > 1 && !jpeg;
  const std::int64_t width = native.number("tile width");
  const std::int64_t height = std::max<std::int64_t>(native.number("block height"), 1);
  tiled = width > 0;
  if (tiled) {
    block_width = round_up(width, kUnit);
    block_height = round_up(height, kUnit);
  } else {
    block_height = height >= native.number("height") ? std::max(height, format.height) : height;
  }
  if (!jpeg || tiled) return;
  const std::int64_t rows_in_mcu = samples == 1 ? 8 : 8 * jpeg->components[0].down;
  if (std::min(block_height, format.height) > kLongestJpegSide) block_height = 64;
  if (block_height < format.height) block_height = round_up(block_height, rows_in_mcu);
}

void TiffForm::add_tags(TiffDirectory& tags) const {
  tags.set_long(TIFFTAG_IMAGEWIDTH, format.width);
  tags.set_long(TIFFTAG_IMAGELENGTH, format.height);
  if (tiled) tags.set_long(TIFFTAG_TILEWIDTH, block_width);
  tags.set_long(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, block_height);
  tags.set_shorts(TIFFTAG_SAMPLESPERPIXEL, {samples});
  tags.set_shorts(TIFFTAG_BITSPERSAMPLE, std::vector(samples, code.bits));
  tags.set_shorts(TIFFTAG_PLANARCONFIG, {in_planes ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG});
  tags.set_shorts(TIFFTAG_COMPRESSION, {compression});
  tags.set_shorts(TIFFTAG_PHOTOMETRIC, {shown_as.value_or(photometric)});
  if (predictor != 0) tags.set_shorts(TIFFTAG_PREDICTOR, {predictor});
  if (fill_order != 0) tags.set_shorts(TIFFTAG_FILLORDER, {fill_order});
  if (fax_options)
    tags.set_long(
        compression == COMPRESSION_CCITTFAX3 ? TIFFTAG_GROUP3OPTIONS : TIFFTAG_GROUP4OPTIONS,
        *fax_options);
  const int kind =
      code.kind == SampleCode::Kind::real
          ? SAMPLEFORMAT_IEEEFP
          : (code.kind == SampleCode::Kind::integer ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT);
  if (kind != SAMPLEFORMAT_UINT || states_kind)
    tags.set_shorts(TIFFTAG_SAMPLEFORMAT, std::vector(samples, kind));
  if (drops_no_data) tags.erase(kGdalNoData);
  add_meaning_tags(format, code, tags);
  if (!extras.empty()) tags.set_shorts(TIFFTAG_EXTRASAMPLES, extras);
  if (!colour_map.empty()) tags.set(TIFFTAG_COLORMAP, TIFF_SHORT, colour_map);
  if (photometric == PHOTOMETRIC_YCBCR)
    tags.set_shorts(TIFFTAG_YCBCRSUBSAMPLING,
                    {jpeg->components[0].across, jpeg->components[0].down});
  if (!jpeg) return;
  std::vector<std::byte> tables;
  const File file = open_in_memory(tables);
  Sink sink(file.get());
  compress_jpeg(Image({1, 1, samples}), *jpeg, "", sink, JpegParts::only_tables);
  flush(file.get());
  tags.set(TIFFTAG_JPEGTABLES, TIFF_UNDEFINED, std::string(as_text(tables)));
}

}  // namespace pixfuse::io
