// PNG, through libpng. Samples are taken as they are stored: gamma and profiles are not applied.
#include <png.h>

#include <cstring>
#include <new>

#include "core/fail.hpp"
#include "io/codec.hpp"
#include "io/error_trap.hpp"
#include "io/exif.hpp"

namespace pixfuse::io {
namespace {

/// Compressing is most of a run's time, so this leans towards speed; zlib's default is 6.
constexpr int kCompressionLevel = 3;

[[noreturn]] void on_error(png_structp png, png_const_charp message) {
  const bool ran_out = std::strcmp(message, "Read Error") == 0;
  static_cast<ErrorTrap*>(png_get_error_ptr(png))
      ->spring(ran_out ? "the file is truncated" : message);
}

/// libpng warns about ancillary chunks, such as a sloppy colour profile.
void ignore_warning(png_structp /*png*/, png_const_charp /*message*/) {}

/// Left alone, libpng would skip an animation's chunks, and silently give its first frame.
int on_unknown_chunk(png_structp png, png_unknown_chunkp chunk) {
  if (std::memcmp(chunk->name, "acTL", 4) == 0) {
    static_cast<ErrorTrap*>(png_get_error_ptr(png))
        ->spring("animated PNG is not supported; save its frames as files of their own",
                 Category::unsupported);
  }
  const bool ancillary = (chunk->name[0] & 0x20) != 0;
  return ancillary ? 1 : 0;  // 0 leaves it to libpng, which refuses an unknown critical chunk
}

/// Owns libpng's state for one file, and sends its errors to a trap.
struct Session {
  enum class Mode { read, write };

  Session(Mode mode, std::FILE* file)
      : mode(mode),
        trap(mode == Mode::read ? "cannot decode the PNG" : "cannot encode a PNG", file),
        png((mode == Mode::read ? png_create_read_struct : png_create_write_struct)(
            PNG_LIBPNG_VER_STRING, &trap, on_error, ignore_warning)),
        info(png_create_info_struct(png)) {
    if (info == nullptr) {
      release();
      throw std::bad_alloc();
    }
    png_init_io(png, file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // ours apply instead
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { release(); }

  void release() {
    if (mode == Mode::read) return png_destroy_read_struct(&png, &info, nullptr);
    png_destroy_write_struct(&png, &info);
  }

  Mode mode;
  ErrorTrap trap;
  png_structp png;
  png_infop info;
};

/// The format once palettes, small depths and transparent colours are expanded.
Format expanded_format(png_structp png, png_infop info) {
  const int colour_type = png_get_color_type(png, info);
  const bool alpha =
      (colour_type & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  return {.width = png_get_image_width(png, info),
          .height = png_get_image_height(png, info),
          .channels = ((colour_type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1) + (alpha ? 1 : 0),
          .type = png_get_bit_depth(png, info) == 16 ? Type::u16 : Type::u8,
          .alpha = alpha};
}

class PngDecoder final : public Decoder {
 public:
  explicit PngDecoder(Source& source) : source_(source) {}

  Header select(std::int64_t /*page*/) override {
    source_.seek(0);
    session_.emplace(Session::Mode::read, source_.file());
    session_->trap.run([&] {
      png_set_read_user_chunk_fn(session_->png, nullptr, on_unknown_chunk);
      png_read_info(session_->png, session_->info);
    });
    Header header{expanded_format(session_->png, session_->info)};
    png_bytep exif = nullptr;
    png_uint_32 size = 0;
    png_get_eXIf_1(session_->png, session_->info, &size, &exif);
    header.metadata.exif = copy_bytes(exif, size);
    header.orientation = exif_orientation(header.metadata.exif);
    return header;
  }

  void decode(const View& view) override {
    png_structp png = session_->png;
    session_->trap.run([&] {
      png_set_expand(png);
      png_set_swap(png);
      const int passes = png_set_interlace_handling(png);
      png_read_update_info(png, session_->info);
      for (int pass = 0; pass < passes; ++pass) {
        for (std::int64_t y = 0; y < view.format().height; ++y) {
          png_read_row(png, reinterpret_cast<png_bytep>(view.row(y)), nullptr);
        }
      }
      png_read_end(png, session_->info);
    });
  }

 private:
  Source& source_;
  std::optional<Session> session_;
};

class PngEncoder final : public Encoder {
 public:
  explicit PngEncoder(const Output& output) : sink_(output.sink) {}

  void add(const ConstView& image, const Metadata& /*metadata*/) override {
    const Format& format = image.format();
    const int colour_type = (format.channels >= 3 ? PNG_COLOR_MASK_COLOR : 0) |
                            (format.alpha ? PNG_COLOR_MASK_ALPHA : 0);
    Session session(Session::Mode::write, sink_.file());
    png_structp png = session.png;
    session.trap.run([&] {
      png_set_compression_level(png, kCompressionLevel);
      png_set_IHDR(png, session.info, static_cast<png_uint_32>(format.width),
                   static_cast<png_uint_32>(format.height), 8 * sample_bytes(format.type),
                   colour_type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                   PNG_FILTER_TYPE_DEFAULT);
      png_write_info(png, session.info);
      png_set_swap(png);
      for (std::int64_t y = 0; y < format.height; ++y) {
        png_write_row(png, reinterpret_cast<png_const_bytep>(image.row(y)));
      }
      png_write_end(png, nullptr);
    });
  }

 private:
  Sink& sink_;
};

}  // namespace

std::unique_ptr<Decoder> png_decoder(Source& source, const ReadOptions& /*options*/) {
  return std::make_unique<PngDecoder>(source);
}

std::unique_ptr<Encoder> png_encoder(const Output& output) {
  return std::make_unique<PngEncoder>(output);
}

}  // namespace pixfuse::io
