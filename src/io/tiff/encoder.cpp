// Writing TIFF. libtiff compresses the strips, but the file is laid out here: first the pixels of
// all pages, and then all directories. So the choice of BigTIFF is made when the size is known, and
// pages that are not compressed follow each other without a gap, which ImageJ relies on.
#include <algorithm>
#include <functional>

#include "core/numbers.hpp"
#include "io/codec.hpp"
#include "io/tiff/description.hpp"
#include "io/tiff/directory.hpp"
#include "io/tiff/file.hpp"

namespace pixfuse::io {
namespace {

constexpr std::int64_t kStripBytes = 256 << 10;
constexpr int kDefaultEffort = 3;

int compression_code(const WriteOptions& options) {
  switch (options.compression) {
    case Compression::automatic:
      return options.bits == 1 ? COMPRESSION_CCITTFAX4 : COMPRESSION_ADOBE_DEFLATE;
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

/// Pages in a row that differ only in their pixels, which is all that is kept of them.
struct Run {
  Format format;
  Metadata metadata;
  std::int64_t pages = 0;
  std::int64_t profile_at = 0;
};

class TiffEncoder final : public Encoder {
 public:
  explicit TiffEncoder(const Output& output)
      : sink_(output.sink),
        bilevel_(output.options.bits == 1),
        compression_(compression_code(output.options)),
        effort_(output.options.effort.value_or(kDefaultEffort)) {
    if (TIFFIsCODECConfigured(compression_) == 0) {
      fail(Category::unsupported, "this machine's libtiff lacks that compression; use another");
    }
    sink_.write(TiffDirectory::file_header(false, 0));
  }

  void add(const ConstView& page, const Metadata& metadata) override {
    const Format& format = page.format();
    Metadata kept{metadata.profile, metadata.resolution};
    if (runs_.empty() || runs_.back().format != format || runs_.back().metadata != kept)
      runs_.push_back({format, std::move(kept)});
    ++runs_.back().pages;

    std::optional<TiffFile> compressor;
    if (compression_ != COMPRESSION_NONE) configure(compressor.emplace(sink_), format);
    const std::int64_t pitch = bilevel_ ? ceil_div(format.width, 8) : format.row_bytes();
    const std::int64_t rows = strip_rows(format);
    std::vector<std::byte> strip;
    for (std::int64_t top = 0; top < format.height; top += rows) {
      strip.resize(std::min(rows, format.height - top) * pitch);
      for (std::int64_t y = 0; y * pitch < std::ssize(strip); ++y) {
        const std::span row(page.row(top + y), format.row_bytes());
        if (bilevel_) pack_bits(row, std::byte{0}, &strip[y * pitch]);
        if (!bilevel_) std::ranges::copy(row, &strip[y * pitch]);
      }
      if (compressor) compressor->write_strip(top / rows, strip);
      if (!compressor) sink_.write(as_text(strip));
      strip_edges_.push_back(sink_.size());
    }
  }

  void finish(const Stack& stack) override {
    describe(stack);
    for (Run& run : runs_) {
      run.profile_at = align();
      sink_.write(as_text(run.metadata.profile));
    }
    const std::int64_t first = align();
    const bool big = lay_out(false, first, [](std::string_view) {}) > UINT32_MAX;
    lay_out(big, first, [&](std::string_view bytes) { sink_.write(bytes); });
    sink_.overwrite(0, TiffDirectory::file_header(big, first));
  }

 private:
  /// Programs that put scans into PDF files want a page of fax data in one piece.
  [[nodiscard]] std::int64_t strip_rows(const Format& format) const {
    if (bilevel_) return format.height;
    return std::clamp<std::int64_t>(kStripBytes / format.row_bytes(), 1, format.height);
  }

  [[nodiscard]] int bits(const Format& format) const {
    return bilevel_ ? 1 : 8 * sample_bytes(format.type);
  }

  /// The predictor for floats is left out, since ImageJ and plain tifffile lack it.
  [[nodiscard]] bool predicts(const Format& format) const {
    return !bilevel_ && format.type != Type::f32 && compression_ != COMPRESSION_NONE &&
           compression_ != COMPRESSION_PACKBITS;
  }

  void configure(TiffFile& file, const Format& format) const {
    file.set_tag(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(format.width));
    file.set_tag(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(format.height));
    file.set_tag(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(strip_rows(format)));
    file.set_tag(TIFFTAG_SAMPLESPERPIXEL, format.channels);
    file.set_tag(TIFFTAG_BITSPERSAMPLE, bits(format));
    file.set_tag(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    file.set_tag(TIFFTAG_COMPRESSION, compression_);
    if (predicts(format)) file.set_tag(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    if (compression_ == COMPRESSION_ADOBE_DEFLATE) file.set_tag(TIFFTAG_ZIPQUALITY, effort_);
    if (compression_ == COMPRESSION_ZSTD) file.set_tag(TIFFTAG_ZSTD_LEVEL, 2 * effort_ - 1);
  }

  /// Says what the pages are, unless they are plain ones. ImageJ knows only one order of axes.
  void describe(const Stack& stack) {
    const Run& first = runs_.front();
    const auto is_alike = [&](const Run& run) { return run.format == first.format; };
    const bool has_axes = stack.channels > 1 || stack.times > 1 || stack.spacing > 0;
    if (stack.kind == Stack::Kind::animation || (stack.kind == Stack::Kind::pages && !has_axes) ||
        !std::ranges::all_of(runs_, is_alike)) {
      return;
    }
    for_imagej_ = stack.kind != Stack::Kind::ome && stack.order == "czt";
    description_ = for_imagej_
                       ? imagej_description(stack, first.metadata.resolution.has_value())
                       : ome_description(stack, first.format, bilevel_, first.metadata.resolution);
  }

  /// Pads the file to an even size, and returns that.
  std::int64_t align() {
    sink_.write(std::string(sink_.size() % 2, '\0'));
    return sink_.size();
  }

  [[nodiscard]] TiffDirectory shared_tags(const Run& run, bool big) const {
    const Format& format = run.format;
    const bool is_rgb = colours_of(format) == 3;
    TiffDirectory tags(big);
    tags.set_long(TIFFTAG_IMAGEWIDTH, format.width);
    tags.set_long(TIFFTAG_IMAGELENGTH, format.height);
    tags.set_long(TIFFTAG_ROWSPERSTRIP, strip_rows(format));
    tags.set_shorts(TIFFTAG_SAMPLESPERPIXEL, {format.channels});
    tags.set_shorts(TIFFTAG_BITSPERSAMPLE, std::vector(format.channels, bits(format)));
    tags.set_shorts(TIFFTAG_PLANARCONFIG, {PLANARCONFIG_CONTIG});
    tags.set_shorts(TIFFTAG_COMPRESSION, {compression_});
    tags.set_shorts(
        TIFFTAG_PHOTOMETRIC,
        {is_rgb ? PHOTOMETRIC_RGB : (bilevel_ ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK)});
    if (predicts(format)) tags.set_shorts(TIFFTAG_PREDICTOR, {PREDICTOR_HORIZONTAL});
    if (format.type == Type::f32)
      tags.set_shorts(TIFFTAG_SAMPLEFORMAT, std::vector(format.channels, SAMPLEFORMAT_IEEEFP));
    std::vector extras(format.channels - (is_rgb ? 3 : 1), EXTRASAMPLE_UNSPECIFIED);
    if (format.alpha) extras.back() = EXTRASAMPLE_UNASSALPHA;
    if (!extras.empty()) tags.set_shorts(TIFFTAG_EXTRASAMPLES, extras);
    if (const auto resolution = run.metadata.resolution) {
      const double units_per_inch = for_imagej_ ? kMicrometresPerInch : 1;
      tags.set_fraction(TIFFTAG_XRESOLUTION, resolution->x / units_per_inch);
      tags.set_fraction(TIFFTAG_YRESOLUTION, resolution->y / units_per_inch);
      tags.set_shorts(TIFFTAG_RESOLUTIONUNIT, {for_imagej_ ? RESUNIT_NONE : RESUNIT_INCH});
    }
    if (!run.metadata.profile.empty())
      tags.refer(TIFFTAG_ICCPROFILE, run.profile_at, std::ssize(run.metadata.profile));
    return tags;
  }

  /// Gives `emit` every directory, the first for the place `position`. Returns where they end.
  std::int64_t lay_out(bool big, std::int64_t position,
                       const std::function<void(std::string_view)>& emit) const {
    std::size_t strip = 0;
    for (const Run& run : runs_) {
      std::vector<std::int64_t> sizes(ceil_div(run.format.height, strip_rows(run.format)));
      for (std::int64_t page = 0; page < run.pages; ++page) {
        TiffDirectory tags = shared_tags(run, big);
        if (strip == 0 && !description_.empty())
          tags.set_text(TIFFTAG_IMAGEDESCRIPTION, description_);
        tags.set_offsets(TIFFTAG_STRIPOFFSETS,
                         std::span(strip_edges_).subspan(strip, sizes.size()));
        for (std::size_t i = 0; i < sizes.size(); ++i, ++strip)
          sizes[i] = strip_edges_[strip + 1] - strip_edges_[strip];
        tags.set_offsets(TIFFTAG_STRIPBYTECOUNTS, sizes);
        const std::string bytes = tags.bytes(position, strip + 1 == strip_edges_.size());
        emit(bytes);
        position += std::ssize(bytes);
      }
    }
    return position;
  }

  Sink& sink_;
  bool bilevel_;
  int compression_;
  int effort_;
  std::vector<Run> runs_;
  std::vector<std::int64_t> strip_edges_{
      TiffDirectory::kHeaderBytes};  ///< Where strips start and end.
  std::string description_;
  bool for_imagej_ = false;
};

}  // namespace

std::unique_ptr<Encoder> tiff_encoder(const Output& output) {
  return std::make_unique<TiffEncoder>(output);
}

}  // namespace pixfuse::io
