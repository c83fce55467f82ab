// Writing PNG, through libpng.
#include "core/interrupt.hpp"
#include "io/codec.hpp"
#include "io/fraction.hpp"
#include "io/png/chunks.hpp"
#include "io/png/extras.hpp"
#include "io/png/form.hpp"
#include "io/png/narrow.hpp"
#include "io/png/session.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

/// Compressing is most of a run's time, so this leans towards speed; zlib's default is 6.
constexpr int kDefaultEffort = 3;
constexpr std::size_t kDataChunkBytes = 1 << 16;

/// Where a chunk stands in the file.
enum class ChunkPlace { before_palette, before_pixels, after_pixels };

ChunkPlace place_of(const Block& chunk) {
  if (is_among(chunk.name,
               {"iCCP", "gAMA", "cHRM", "sRGB", "cICP", "mDCV", "mDCv", "cLLI", "cLLi", "sBIT"}))
    return ChunkPlace::before_palette;
  return chunk.follows_pixels ? ChunkPlace::after_pixels : ChunkPlace::before_pixels;
}

void write_chunks(png_structp png, const std::vector<Block>& chunks, ChunkPlace place) {
  for (const Block& chunk : chunks) {
    if (place_of(chunk) != place) continue;
    png_write_chunk(png, reinterpret_cast<png_const_bytep>(chunk.name.data()),
                    reinterpret_cast<png_const_bytep>(chunk.data.data()), chunk.data.size());
  }
}

/// A row as libpng takes it, with a byte or two for each sample. It may be put in `spare`.
const std::byte* stored_row(const ConstView& image, const PngForm& form, std::int64_t y,
                            std::byte* spare) {
  const Format& format = image.format();
  if (form.indexed) return &form.indexed->indices[y * format.width];
  if (!form.transparent) return image.row(y);
  const int size = sample_bytes(format.type);
  const int kept = colours_of(format) * size;
  for (std::int64_t x = 0; x < format.width; ++x)
    std::copy_n(image.row(y) + x * (kept + size), kept, spare + x * kept);
  return spare;
}

void write_png(const ConstView& image, const PngForm& form, const std::vector<Block>& chunks,
               const WriteOptions& options, std::FILE* file) {
  const Format& format = image.format();
  const bool compresses = options.compression != Compression::none;
  const int level = compresses ? options.effort.value_or(kDefaultEffort) : 0;
  std::vector<png_color> palette;
  for (std::size_t i = 0; form.indexed && i < form.indexed->palette.size(); ++i) {
    const auto [red, green, blue, alpha] = form.indexed->palette[i];
    palette.push_back({red, green, blue});
  }
  std::vector<std::byte> spare(form.transparent ? format.row_bytes() : 0);
  PngSession session(PngSession::Mode::write, file);
  png_structp png = session.png;
  session.run([&] {
    png_set_compression_buffer_size(png, kDataChunkBytes);
    png_set_compression_level(png, level);
    if (!compresses) png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    png_set_IHDR(png, session.info, static_cast<png_uint_32>(format.width),
                 static_cast<png_uint_32>(format.height), form.depth, form.colour_type,
                 form.is_interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (form.indexed)
      png_set_PLTE(png, session.info, palette.data(), static_cast<int>(palette.size()));
    png_write_info_before_PLTE(png, session.info);
    write_chunks(png, chunks, ChunkPlace::before_palette);
    png_write_info(png, session.info);
    write_chunks(png, chunks, ChunkPlace::before_pixels);
  });
  const auto write_rows = [&] {
    png_set_swap(png);
    png_set_packing(png);  // it takes the low bits, which in a stretched level are that level
    for (int passes = png_set_interlace_handling(png); passes > 0; --passes) {
      for (std::int64_t y = 0; y < format.height; ++y) {
        stop_if_interrupted();
        png_write_row(png,
                      reinterpret_cast<png_const_bytep>(stored_row(image, form, y, spare.data())));
      }
    }
  };
  if (is_narrow_png(format)) {
    write_narrow_png(image, form, level, Sink(file));
  } else {
    session.run(write_rows);
  }
  session.run([&] { write_chunks(png, chunks, ChunkPlace::after_pixels); });
  Sink(file).write(chunk_bytes("IEND", ""));
}

class PngEncoder final : public Encoder {
 public:
  explicit PngEncoder(const Output& output) : output_(output) {}

  void add(const ConstView& page, const Metadata& metadata, const Native& native) override {
    PngForm form(page.format(), output_.options);
    form.follow_source(page, native, output_.options, output_.remarks);
    std::vector<Block> chunks = metadata_chunks(metadata, native);
    form.fit_chunks(chunks, page, native);
    write_png(page, form, chunks, output_.options, output_.sink.file());
  }

 private:
  Output output_;
};

/// Encodes each frame as a whole PNG, and passes its chunks on as those of an animation.
class AnimatedPngEncoder final : public Encoder {
 public:
  explicit AnimatedPngEncoder(const Output& output) : output_(output) {}

  void add(const ConstView& page, const Metadata& metadata, const Native& native) override {
    const bool is_first = sequence_ == 0;
    if (is_first) start(page, metadata, native);
    std::vector<std::byte> still;
    const File file = open_in_memory(still);
    write_png(page, *form_, chunks_, output_.options, file.get());
    flush(file.get());
    Source source(still);
    Sink& sink = output_.sink;
    Chunk chunk = chunk_at(source, kPngSignature.size());
    while (chunk.name != "IDAT") chunk = chunk_at(source, chunk.end());
    if (is_first) {
      sink.write(still.data(), chunk.start);
      std::erase_if(chunks_, [](const Block& each) { return !each.follows_pixels; });
      last_chunks_.swap(chunks_);
      control_at_ = sink.size();
      sink.write(animation_control(output_.stack));
    }
    sink.write(frame_control(page.format(), delay_of(metadata.duration, native)));
    for (; chunk.name == "IDAT"; chunk = chunk_at(source, chunk.end())) {
      const std::string_view data = as_text(still).substr(chunk.start + 8, chunk.length);
      sink.write(is_first ? chunk_bytes("IDAT", data)
                          : chunk_bytes("fdAT", concat(big_endian(sequence_++), data)));
    }
  }

  void finish(const Stack& stack) override {
    for (const Block& chunk : last_chunks_) output_.sink.write(chunk_bytes(chunk.name, chunk.data));
    output_.sink.write(chunk_bytes("IEND", ""));
    output_.sink.overwrite(control_at_, animation_control(stack));
  }

 private:
  /// The form is fixed before the later frames are known, so it must hold any pixels.
  void start(const ConstView& page, const Metadata& metadata, const Native& native) {
    form_.emplace(page.format(), output_.options);
    form_->follow_source_in_any_frame(native, output_.remarks);
    chunks_ = metadata_chunks(metadata, native);
    form_->fit_chunks(chunks_, page, native);
  }

  /// The source's own fraction, or else the nearest one in decimals.
  static std::string delay_of(double duration, const Native& native) {
    if (native.text("delay").size() == 4) return std::string(native.text("delay"));
    const Fraction delay = to_fraction(duration, UINT16_MAX);
    return big_endian(delay.numerator, 2) + big_endian(delay.denominator, 2);
  }

  static std::string animation_control(const Stack& stack) {
    return chunk_bytes("acTL", big_endian(stack.pages()) + big_endian(std::max(stack.loops, 0)));
  }

  /// The frame lies at 0,0 and replaces all that was there.
  std::string frame_control(const Format& format, std::string_view delay) {
    return chunk_bytes(
        "fcTL", concat(big_endian(sequence_++), big_endian(format.width), big_endian(format.height),
                       std::string(8, '\0'), delay, std::string(2, '\0')));
  }

  Output output_;
  std::optional<PngForm> form_;
  std::vector<Block> chunks_;  ///< Of the first frame, until that is written.
  std::vector<Block> last_chunks_;
  std::uint32_t sequence_ = 0;
  std::int64_t control_at_ = 0;
};

}  // namespace

std::unique_ptr<Encoder> png_encoder(const Output& output) {
  if (output.stack.kind != Stack::Kind::animation) return std::make_unique<PngEncoder>(output);
  return std::make_unique<AnimatedPngEncoder>(output);
}

}  // namespace pixfuse::io
