// Reading PNG, through libpng. Samples are taken as they are stored: gamma is not applied.
#include "io/png/decoder.hpp"

#include "core/interrupt.hpp"
#include "io/metadata/exif.hpp"
#include "io/metadata/xmp.hpp"
#include "io/png/chunks.hpp"
#include "io/png/colour_chunks.hpp"
#include "io/png/compressed.hpp"
#include "io/png/extras.hpp"
#include "io/png/narrow.hpp"
#include "io/png/session.hpp"
#include "io/png/text_chunks.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

/// No deflate stream stands for more than this many times its size.
constexpr std::int64_t kBestRatio = 1032;

/// The format once palettes, small depths and transparent colours are expanded.
Format expanded_format(png_structp png, png_infop info) {
  const int colour_type = png_get_color_type(png, info);
  // When libpng drops a transparent colour that stands before a palette, it zeroes only the count.
  int transparent_colours = 0;
  png_get_tRNS(png, info, nullptr, &transparent_colours, nullptr);
  const bool alpha = (colour_type & PNG_COLOR_MASK_ALPHA) != 0 || transparent_colours > 0;
  return {.width = png_get_image_width(png, info),
          .height = png_get_image_height(png, info),
          .channels = ((colour_type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1) + (alpha ? 1 : 0),
          .type = png_get_bit_depth(png, info) == 16 ? Type::u16 : Type::u8,
          .alpha = alpha};
}

class StillPngDecoder final : public Decoder {
 public:
  /// Looks through the chunks first, since some writers put the orientation after the pixels.
  StillPngDecoder(Source& source, Palette palette) : source_(source), palette_(palette) {
    if (source.peek(kPngSignature.size()) != kPngSignature) return;  // libpng says what is wrong
    Chunk chunk = chunk_at(source, kPngSignature.size());
    for (; chunk.name != "IEND"; chunk = chunk_at(source, chunk.end())) {
      if (chunk.name == "IDAT") {
        if (first_data_.name.empty()) first_data_ = chunk;
        data_bytes_ += chunk.length;
        longest_data_ = std::max(longest_data_, chunk.length);
      }
      if (chunk.name == "acTL" && data_bytes_ == 0) animated_ = true;
      if (chunk.name == "eXIf") exif_ = chunk_data(source, chunk).value_or("");
      if (chunk.name == "iCCP" && profile_.empty())
        profile_ = chunk_data(source, chunk).value_or("");
      if (is_colour_chunk(chunk.name, chunk.length) && data_bytes_ == 0) {
        if (const auto data = chunk_data(source, chunk)) colours_.emplace(chunk.name, *data);
      }
      if (is_among(chunk.name, {"iTXt", "tEXt", "zTXt"}) && !xmp_ &&
          source.peek(kXmpKeyword.size()) == kXmpKeyword)
        xmp_ = chunk;
      // libpng would drop it, and so turn what is transparent opaque.
      if (chunk.name == "tRNS" && !chunk_data(source, chunk)) fail_png("tRNS: CRC error");
    }
    end_ = chunk.end();
    if (data_bytes_ == 0) fail_png("it has no image data (IDAT)");
  }

  [[nodiscard]] bool animated() const { return animated_; }

  Header select(std::int64_t /*page*/) override {
    const std::optional<int> stated = exif_orientation(bare_exif(exif_));
    const int orientation = stated ? *stated : orientation_in_xmp();
    source_.seek(0);
    session_.emplace(PngSession::Mode::read, source_.file());
    png_structp png = session_->png;
    session_->run([&] {
      // These are compressed, and so could take long to unpack for nothing.
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER,
                                  reinterpret_cast<png_const_bytep>("zTXt\0iTXt\0iCCP"), 3);
      png_read_info(png, session_->info);
    });
    png_infop info = session_->info;
    Header header{expanded_format(png, info), {.profile = unpack_png_profile(profile_)}};
    header.has_indices = keeps_indices();
    header.may_hide_indices = has_palette() && !header.has_indices && !animated_;
    if (header.has_indices) header.format = {header.format.width, header.format.height};
    header.metadata.resolution = resolution_per_metre(png_get_x_pixels_per_meter(png, info),
                                                      png_get_y_pixels_per_meter(png, info));
    header.metadata.exif = copy_bytes(bare_exif(exif_));
    header.orientation = orientation;
    if (!header.has_indices && (header.metadata.profile.empty() || states_hdr(colours_)))
      header.metadata.profile = profile_from_chunks(colours_, header.format);
    header.scratch_bytes =
        is_narrow_png(header.format) ? longest_data_ : 2 * header.format.row_bytes();
    return header;
  }

  void read_extras(Metadata& metadata, Native& native) override {
    // The extras hold cICP, so the profile that stands beside it can stay.
    if (states_hdr(colours_) && !profile_.empty()) metadata.profile = unpack_png_profile(profile_);
    read_png_extras(source_, metadata, native);
  }

  std::optional<std::int64_t> end_of_file(std::int64_t start) override {
    if (start == 0) return end_;
    Chunk chunk = chunk_at(source_, start + std::ssize(kPngSignature));
    while (chunk.name != "IEND") chunk = chunk_at(source_, chunk.end());
    return chunk.end();
  }

  void check_length() override {
    const std::size_t bytes = png_get_rowbytes(session_->png, session_->info) *
                              png_get_image_height(session_->png, session_->info);
    if (data_bytes_ < static_cast<std::int64_t>(bytes) / kBestRatio) fail_truncated();
  }

  void decode(const View& stored) override {
    if (is_narrow_png(stored.format())) {
      read_narrow_png(*session_, source_, first_data_, stored);
      // So that libpng goes on with the chunks that follow, and does not look for pixels.
      session_->run([&] {
        png_set_keep_unknown_chunks(session_->png, PNG_HANDLE_CHUNK_ALWAYS,
                                    reinterpret_cast<png_const_bytep>("IDAT"), 1);
      });
    } else {
      read_rows(stored);
    }
    session_->run([&] { png_read_end(session_->png, session_->info); });
    session_.reset();
  }

 private:
  [[nodiscard]] bool has_palette() const {
    return png_get_color_type(session_->png, session_->info) == PNG_COLOR_TYPE_PALETTE;
  }
  [[nodiscard]] bool keeps_indices() const { return palette_ == Palette::indices && has_palette(); }

  int orientation_in_xmp() {
    constexpr std::int64_t kMostBytes = 1 << 20;  // this is read whatever the limit on memory
    if (!xmp_ || xmp_->length > kMostBytes) return kUpright;
    const std::optional<PngText> text = parse_text_chunk(
        xmp_->name, chunk_data(source_, *xmp_).value_or(""), [](std::string_view packed) {
          const std::optional<std::size_t> size = inflated_size(packed, kMostBytes);
          return size ? inflated(packed, *size) : "";
        });
    return text ? xmp_orientation(text->text) : kUpright;
  }

  void read_rows(const View& stored) {
    png_structp png = session_->png;
    session_->run([&] {
      keeps_indices() ? png_set_packing(png) : png_set_expand(png);
      png_set_swap(png);
      const int passes = png_set_interlace_handling(png);
      png_read_update_info(png, session_->info);
      if (png_get_rowbytes(png, session_->info) !=
          static_cast<std::size_t>(stored.format().row_bytes()))
        png_error(png, "its chunks contradict each other");
      for (int pass = 0; pass < passes; ++pass) {
        for (std::int64_t y = 0; y < stored.format().height; ++y) {
          stop_if_interrupted();
          png_read_row(png, reinterpret_cast<png_bytep>(stored.row(y)), nullptr);
        }
      }
    });
  }

  Source& source_;
  Palette palette_;
  Chunk first_data_;
  std::int64_t data_bytes_ = 0;
  std::int64_t longest_data_ = 0;
  std::optional<std::int64_t> end_;
  bool animated_ = false;
  std::string exif_;
  std::optional<Chunk> xmp_;
  ColourChunks colours_;
  std::string profile_;  ///< Still packed.
  std::optional<PngSession> session_;
};

}  // namespace

std::unique_ptr<Decoder> still_png_decoder(Source& source, Palette palette) {
  source.seek(0);
  return std::make_unique<StillPngDecoder>(source, palette);
}

std::unique_ptr<Decoder> png_decoder(Source& source, const ReadOptions& options) {
  auto still = std::make_unique<StillPngDecoder>(source, options.palette);
  if (still->animated()) return animated_png_decoder(source, options.palette);
  return still;
}

}  // namespace pixfuse::io
