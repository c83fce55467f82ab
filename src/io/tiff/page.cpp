#include "io/tiff/page.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "io/probe.hpp"
#include "io/rows.hpp"
#include "io/tiff/tag_reader.hpp"

namespace pixfuse::io {
namespace {

using Colours = TiffLayout::Colours;

constexpr int kLinearRaw = 34'892;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... what) {
  fail(Category::unsupported, "a TIFF with ", what..., " is not supported");
}

SampleCode code_of(const TiffFile& file) {
  SampleCode code{.bits = file.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)};
  const int kind = file.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  if (kind == SAMPLEFORMAT_INT) code.kind = SampleCode::Kind::integer;
  if (kind == SAMPLEFORMAT_IEEEFP) code.kind = SampleCode::Kind::real;
  if (kind > SAMPLEFORMAT_VOID) refuse("complex samples");
  if (!code.is_supported()) refuse("samples of ", code.bits, " bits");
  return code;
}

Colours colours_of(TiffFile& file, const TiffLayout& layout) {
  const bool is_whole = layout.code.type() != Type::f32;
  const int photometric = file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (photometric == PHOTOMETRIC_CFA || photometric == kLinearRaw) fail_foreign("camera raw");
  if (photometric == PHOTOMETRIC_MINISWHITE && is_whole) return Colours::inverted;
  if (photometric <= PHOTOMETRIC_RGB && layout.compression != COMPRESSION_OJPEG)
    return Colours::as_stored;
  if (photometric == PHOTOMETRIC_PALETTE && is_whole) return Colours::palette;
  if (photometric == PHOTOMETRIC_SEPARATED && is_whole && layout.code.is_native() &&
      layout.samples >= 4) {
    return Colours::inks;
  }
  if ((photometric == PHOTOMETRIC_CIELAB || photometric == PHOTOMETRIC_ICCLAB) && is_whole &&
      layout.code.is_native() && layout.samples >= 3) {
    return Colours::lab;
  }
  if (photometric == PHOTOMETRIC_YCBCR && layout.compression == COMPRESSION_JPEG &&
      !layout.in_planes) {
    file.set_tag(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    return Colours::as_stored;
  }
  std::array<char, 1024> why{};
  if (TIFFRGBAImageOK(file.get(), why.data()) == 0) refuse("colours of kind ", photometric);
  return Colours::by_libtiff;
}

/// The most bytes that one compressed byte can stand for, or 0 if there is no useful bound.
std::int64_t best_ratio(const TiffLayout& layout) {
  const int subsampling = layout.colours == Colours::by_libtiff ? 3 : 1;
  switch (layout.compression) {
    case COMPRESSION_NONE: return subsampling;
    case COMPRESSION_PACKBITS: return 64 * subsampling;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return 1032 * subsampling;
    case COMPRESSION_LZW: return 4096 * subsampling;
    case COMPRESSION_JPEG:
    case COMPRESSION_LZMA:
    case COMPRESSION_ZSTD: return 1 << 16;
    case COMPRESSION_CCITTRLE:
    case COMPRESSION_CCITTFAX3:
    case COMPRESSION_CCITTFAX4: return 8 * layout.block_row_bytes();  // a row costs a bit
    default: return 0;
  }
}

std::uint32_t block_count(const TiffFile& file, const TiffLayout& layout) {
  return (layout.tiled ? TIFFNumberOfTiles : TIFFNumberOfStrips)(file.get());
}

bool is_left_out(const TiffFile& file, std::uint32_t block) {
  return TIFFGetStrileOffset(file.get(), block) == 0 &&
         TIFFGetStrileByteCount(file.get(), block) == 0;
}

/// Whole types take 0 for a value that they cannot hold.
template <class Sample>
void fill_samples(std::byte* first, std::int64_t count, int step, float value) {
  const bool fits = std::is_floating_point_v<Sample> ||
                    (value >= 0 && value <= std::numeric_limits<Sample>::max());
  for (std::int64_t i = 0; i < count; ++i)
    reinterpret_cast<Sample*>(first)[i * step] = static_cast<Sample>(fits ? value : 0);
}

template <class Sample>
void spread(const std::byte* plane, std::int64_t count, int samples, std::byte* to) {
  for (std::int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * samples * sizeof(Sample), plane + i * sizeof(Sample), sizeof(Sample));
}

/// Reads strips or tiles, and puts their samples among those of the whole image.
class BlockReader {
 public:
  BlockReader(TiffFile& file, const TiffLayout& layout, std::byte* samples)
      : file_(file), layout_(layout), samples_(samples), size_(sample_bytes(layout.code.type())) {
    if (layout.tiled || layout.in_planes || !layout.code.is_native())
      block_ = allocate_host(layout.block_height * layout.block_row_bytes());
    // The rows of a tile do not follow each other in the image.
    if (!layout.tiled) band_ = rows_in_band(layout.format.width * size_, layout.block_height);
    if (layout.in_planes) plane_rows_ = allocate_host(band_ * layout.format.width * size_);
  }

  void read(std::uint32_t index, int plane, std::int64_t x, std::int64_t y) {
    const std::int64_t width = std::min(layout_.block_width, layout_.format.width - x);
    const std::int64_t rows = std::min(layout_.block_height, layout_.format.height - y);
    const std::int64_t pitch = layout_.format.width * layout_.samples * size_;
    std::byte* to = samples_ + y * pitch + (x * layout_.samples + plane) * size_;
    const std::int64_t bytes =
        (layout_.tiled ? layout_.block_height : rows) * layout_.block_row_bytes();
    stop_if_interrupted();
    if (layout_.sparse_value && is_left_out(file_, index)) return fill({to, pitch}, width, rows);
    file_.decode([&] {
      const auto read_block = layout_.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
      return read_block(file_.get(), index, block_ ? block_.get() : to, bytes) == bytes;
    });
    if (!block_) return;
    const RowsIn from{block_.get(), layout_.block_row_bytes()};
    if (!layout_.in_planes)
      return unpack_rows(from, layout_.code, width * layout_.samples, rows, {to, pitch});
    for_each_band(rows, band_, [&](std::int64_t top, std::int64_t count) {
      unpack_rows({from[top], from.pitch}, layout_.code, width, count,
                  {plane_rows_.get(), width * size_});
      (size_ == 1 ? spread<std::uint8_t> : (size_ == 2 ? spread<std::uint16_t> : spread<float>))(
          plane_rows_.get(), count * width, layout_.samples, to + top * pitch);
    });
  }

 private:
  void fill(RowsOut to, std::int64_t width, std::int64_t rows) const {
    const int step = layout_.in_planes ? layout_.samples : 1;
    const auto fill_row = size_ == 1
                              ? fill_samples<std::uint8_t>
                              : (size_ == 2 ? fill_samples<std::uint16_t> : fill_samples<float>);
    for (std::int64_t y = 0; y < rows; ++y)
      fill_row(to[y], width * layout_.samples / step, step, layout_.sparse_value.value_or(0));
  }

  TiffFile& file_;
  const TiffLayout& layout_;
  std::byte* samples_;
  std::int64_t size_;      ///< Of an unpacked sample.
  Memory block_;           ///< Null if blocks go straight into the image.
  std::int64_t band_ = 1;  ///< The rows that `plane_rows_` holds.
  Memory plane_rows_;
};

/// Whether the file holds the samples as memory does, in strips that follow each other.
bool lies_in_one_piece(const TiffFile& file, const TiffLayout& layout) {
  if (layout.compression != COMPRESSION_NONE || layout.tiled || layout.in_planes ||
      layout.sparse_value || !layout.code.is_native() ||
      (layout.code.bits > 8 && TIFFIsByteSwapped(file.get()) != 0) ||
      file.tag<std::uint16_t>(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB) {
    return false;
  }
  std::uint64_t next = TIFFGetStrileOffset(file.get(), 0);
  std::uint32_t strip = 0;
  for (std::int64_t y = 0; y < layout.format.height; y += layout.block_height, ++strip) {
    const std::uint64_t bytes =
        std::min(layout.block_height, layout.format.height - y) * layout.block_row_bytes();
    if (TIFFGetStrileOffset(file.get(), strip) != next ||
        TIFFGetStrileByteCount(file.get(), strip) < bytes) {
      return false;
    }
    next += bytes;
  }
  return true;
}

/// libtiff cuts such a page into strips of 8 KB, and each would cost three system calls.
void read_in_one_piece(TiffFile& file, std::byte* samples, std::int64_t count) {
  constexpr std::int64_t kBetweenInterrupts = 16 << 20;
  TIFF* tiff = file.get();
  for (std::int64_t done = 0; done < count; done += kBetweenInterrupts) {
    stop_if_interrupted();
    const std::uint64_t offset = TIFFGetStrileOffset(tiff, 0) + done;
    const std::int64_t bytes = std::min(kBetweenInterrupts, count - done);
    std::int64_t got = 0;
    file.decode([&] {
      if (TIFFGetSeekProc(tiff)(TIFFClientdata(tiff), offset, SEEK_SET) != offset) return false;
      got = TIFFGetReadProc(tiff)(TIFFClientdata(tiff), samples + done, bytes);
      return true;
    });
    if (got != bytes) fail_truncated();
  }
}

}  // namespace

TiffLayout::TiffLayout(TiffFile& file)
    : format{file.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
             file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH)},
      samples(file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)),
      code(code_of(file)),
      in_planes(samples > 1 &&
                file.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE),
      tiled(TIFFIsTiled(file.get()) != 0),
      block_width(tiled ? file.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : format.width),
      block_height(tiled ? file.tag<std::uint32_t>(TIFFTAG_TILELENGTH)
                         : std::min<std::int64_t>(file.tag(TIFFTAG_ROWSPERSTRIP, UINT32_MAX),
                                                  format.height)),
      compression(file.tag<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE)) {
  if (TIFFIsCODECConfigured(compression) == 0) refuse("compression ", compression);
  if (file.tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) refuse("a volume in one page");
  if (block_width < 1 || block_height < 1 ||
      block_width * static_cast<double>(block_height) > 0x1p54) {
    fail(Category::file, "cannot decode the TIFF: its strips or tiles have an impossible size");
  }
  colours = colours_of(file, *this);
  code.stretches = colours != Colours::palette;
  if (colours == Colours::by_libtiff) {
    format.channels = 3;
    return;
  }
  format.type = colours == Colours::palette ? Type::u8 : code.type();
  format.channels =
      samples + (colours == Colours::palette ? 2 : (colours == Colours::inks ? -1 : 0));
  if (format.channels > kMaxChannels) {
    fail(Category::unsupported, "the TIFF has ", samples, " samples in a pixel, and the most is ",
         kMaxChannels, "; save its channels as pages");
  }
  std::uint16_t count = 0;
  std::uint16_t* extras = nullptr;
  if (TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &count, &extras) != 0 && count > 0 &&
      samples > 1) {
    // Programs that write a fourth sample and do not name it mean alpha.
    format.alpha = extras[count - 1] != EXTRASAMPLE_UNSPECIFIED ||
                   (file.has_unnamed_extras() && count == 1 && format.channels == 4);
    premultiplied = extras[count - 1] == EXTRASAMPLE_ASSOCALPHA;
  }
}

void TiffLayout::keep_values() {
  if (samples > 1 || code.bits < 8 || colours == Colours::by_libtiff) return;
  colours = Colours::as_stored;
  has_display_table = code.stretches = true;
  format.type = code.type();
  format.channels = 1;
}

void TiffLayout::keep_indices() {
  if (colours != Colours::palette) return;
  if (samples > 1 && !code.is_native()) refuse("indices and alpha of ", code.bits, " bits");
  colours = Colours::indices;
  format.type = code.type();
  format.channels = samples;
  premultiplied = false;
}

std::optional<float> find_sparse_value(const TiffFile& file, const TiffLayout& layout,
                                       Source& source) {
  const std::uint32_t blocks = block_count(file, layout);
  if (layout.colours == Colours::by_libtiff || blocks > source.size()) return std::nullopt;
  std::uint32_t block = 0;
  while (block < blocks && !is_left_out(file, block)) ++block;
  if (block == blocks) return std::nullopt;

  Window window(source);
  const TagReader reader(window);
  const auto fields = reader.fields(static_cast<std::int64_t>(TIFFCurrentDirOffset(file.get())));
  const auto field = [&](int tag) { return find_field(fields, tag).value_or(TagField()); };
  // libtiff also gives zeros for the blocks that a damaged list lacks.
  if (field(layout.tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS).count < blocks)
    return std::nullopt;
  return static_cast<float>(layout.code.no_data.value_or(0));
}

void check_tiff_length(const TiffFile& file, const TiffLayout& layout, std::int64_t file_bytes) {
  const std::int64_t rows =
      layout.tiled ? round_up(layout.format.height, layout.block_height) : layout.format.height;
  const std::int64_t across =
      ceil_div(layout.format.width, layout.block_width) * (layout.in_planes ? layout.samples : 1);
  if (const std::int64_t ratio = best_ratio(layout); ratio != 0 && !layout.sparse_value) {
    const double bytes =
        static_cast<double>(rows) * static_cast<double>(across * layout.block_row_bytes());
    if (bytes / static_cast<double>(ratio) > static_cast<double>(file_bytes)) fail_truncated();
  }
  const std::uint32_t blocks = block_count(file, layout);
  const auto size = static_cast<std::uint64_t>(file_bytes);
  for (std::uint32_t i = 0; i < blocks && layout.compression != COMPRESSION_OJPEG; ++i) {
    if (layout.sparse_value && is_left_out(file, i)) continue;
    const std::uint64_t start = TIFFGetStrileOffset(file.get(), i);
    // Many writers overstate a last strip that is not compressed, of which no more is read than
    // needed.
    const std::uint64_t bytes =
        layout.compression == COMPRESSION_NONE ? 1 : TIFFGetStrileByteCount(file.get(), i);
    if (start == 0 || start > size || bytes > size - start) fail_truncated();
  }
}

void read_tiff_samples(TiffFile& file, const TiffLayout& layout, std::byte* samples) {
  if (lies_in_one_piece(file, layout))
    return read_in_one_piece(file, samples, layout.format.height * layout.block_row_bytes());
  BlockReader reader(file, layout, samples);
  std::uint32_t index = 0;
  for (int plane = 0; plane < (layout.in_planes ? layout.samples : 1); ++plane) {
    for (std::int64_t y = 0; y < layout.format.height; y += layout.block_height) {
      for (std::int64_t x = 0; x < layout.format.width; x += layout.block_width)
        reader.read(index++, plane, x, y);
    }
  }
}

}  // namespace pixfuse::io
