// Writing PNG, through libpng.
#include "io/codec.hpp"
#include "io/fraction.hpp"
#include "io/png/chunks.hpp"
#include "io/png/profile.hpp"
#include "io/png/session.hpp"

namespace pixfuse::io {
namespace {

/// Compressing is most of a run's time, so this leans towards speed; zlib's default is 6.
constexpr int kDefaultEffort = 3;
constexpr std::size_t kDataChunkBytes = 1 << 16;

png_bytep bytes_of(const std::byte* data) {
  return reinterpret_cast<png_bytep>(const_cast<std::byte*>(data));
}

void set_metadata(png_structp png, png_infop info, const Metadata& metadata) {
  if (const auto given = metadata.resolution; given && per_metre(given->x) != 0) {
    png_set_pHYs(png, info, per_metre(given->x), per_metre(given->y), PNG_RESOLUTION_METER);
  }
  if (!metadata.exif.empty())
    png_set_eXIf_1(png, info, metadata.exif.size(), bytes_of(metadata.exif.data()));
}

void write_png(const ConstView& image, const Metadata& metadata, const WriteOptions& options,
               std::FILE* file) {
  const Format& format = image.format();
  const int colour_type =
      (format.channels >= 3 ? PNG_COLOR_MASK_COLOR : 0) | (format.alpha ? PNG_COLOR_MASK_ALPHA : 0);
  const bool compresses = options.compression != Compression::none;
  const std::string profile = metadata.profile.empty() ? "" : pack_png_profile(metadata.profile);
  PngSession session(PngSession::Mode::write, file);
  png_structp png = session.png;
  session.run([&] {
    png_set_compression_buffer_size(png, kDataChunkBytes);
    png_set_compression_level(png, compresses ? options.effort.value_or(kDefaultEffort) : 0);
    if (!compresses) png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    png_set_IHDR(png, session.info, static_cast<png_uint_32>(format.width),
                 static_cast<png_uint_32>(format.height),
                 options.bits.value_or(8 * sample_bytes(format.type)), colour_type,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    set_metadata(png, session.info, metadata);
    png_write_info_before_PLTE(png, session.info);
    if (!profile.empty()) {
      png_write_chunk(png, reinterpret_cast<png_const_bytep>("iCCP"),
                      reinterpret_cast<png_const_bytep>(profile.data()), profile.size());
    }
    png_write_info(png, session.info);
    png_set_swap(png);
    png_set_packing(png);
    for (std::int64_t y = 0; y < format.height; ++y) png_write_row(png, bytes_of(image.row(y)));
    png_write_end(png, nullptr);
  });
}

class PngEncoder final : public Encoder {
 public:
  explicit PngEncoder(const Output& output) : output_(output) {}

  void add(const ConstView& page, const Metadata& metadata) override {
    write_png(page, metadata, output_.options, output_.sink.file());
  }

 private:
  Output output_;
};

/// Encodes each frame as a whole PNG, and passes its chunks on as those of an animation.
class AnimatedPngEncoder final : public Encoder {
 public:
  explicit AnimatedPngEncoder(const Output& output) : output_(output) {}

  void add(const ConstView& page, const Metadata& metadata) override {
    std::vector<std::byte> still;
    const File file = open_in_memory(still);
    write_png(page, metadata, output_.options, file.get());
    flush(file.get());
    Source source(still);
    Sink& sink = output_.sink;
    const bool is_first = sequence_ == 0;
    Chunk chunk = chunk_at(source, kPngSignature.size());
    while (chunk.name != "IDAT") chunk = chunk_at(source, chunk.end());
    if (is_first) {
      sink.write(still.data(), chunk.start);
      control_at_ = sink.size();
      sink.write(animation_control(output_.stack));
    }
    sink.write(frame_control(page.format(), metadata.duration));
    for (; chunk.name == "IDAT"; chunk = chunk_at(source, chunk.end())) {
      const std::string_view data = as_text(still).substr(chunk.start + 8, chunk.length);
      sink.write(is_first ? chunk_bytes("IDAT", data)
                          : chunk_bytes("fdAT", concat(big_endian(sequence_++), data)));
    }
  }

  void finish(const Stack& stack) override {
    output_.sink.write(chunk_bytes("IEND", ""));
    output_.sink.overwrite(control_at_, animation_control(stack));
  }

 private:
  static std::string animation_control(const Stack& stack) {
    return chunk_bytes("acTL", big_endian(stack.pages()) + big_endian(std::max(stack.loops, 0)));
  }

  /// The frame lies at 0,0 and replaces all that was there.
  std::string frame_control(const Format& format, double duration) {
    const Fraction delay = to_fraction(duration, UINT16_MAX);
    return chunk_bytes(
        "fcTL", concat(big_endian(sequence_++), big_endian(format.width), big_endian(format.height),
                       std::string(8, '\0'), big_endian(delay.numerator, 2),
                       big_endian(delay.denominator, 2), std::string(2, '\0')));
  }

  Output output_;
  std::uint32_t sequence_ = 0;
  std::int64_t control_at_ = 0;
};

}  // namespace

std::unique_ptr<Encoder> png_encoder(const Output& output) {
  if (output.stack.kind != Stack::Kind::animation) return std::make_unique<PngEncoder>(output);
  return std::make_unique<AnimatedPngEncoder>(output);
}

}  // namespace pixfuse::io
