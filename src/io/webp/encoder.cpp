// Writing WebP. libwebp encodes each frame, and the file around them is written here: libwebp's own
// animation encoder holds all frames in memory, and merges those that are equal.
#include <webp/encode.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "core/interrupt.hpp"
#include "core/out_of_memory.hpp"
#include "io/codec.hpp"
#include "io/webp/chunks.hpp"

namespace pixfuse::io {
namespace {

constexpr int kDefaultQuality = 90;
constexpr int kDefaultEffort = 6;
constexpr double kMaxMilliseconds = (1 << 24) - 1;

/// The flags of the chunk VP8X.
using Feature = unsigned;
constexpr Feature kAnimation = 2;
constexpr Feature kXmp = 4;
constexpr Feature kExif = 8;
constexpr Feature kAlpha = 16;
constexpr Feature kProfile = 32;

WebPConfig config_of(WriteOptions options, const Native& native) {
  if (!options.quality && !options.lossless) {
    options.lossless = native.number("lossless") != 0;
    if (native.number("quality") > 0) options.quality = static_cast<int>(native.number("quality"));
  }
  WebPConfig config;
  expect(WebPConfigInit(&config) != 0, "the libwebp that pixfuse was built for");
  const int effort = options.effort.value_or(kDefaultEffort);
  config.quality = static_cast<float>(options.quality.value_or(kDefaultQuality));
  config.method = 2 * effort / 3;
  // Or saturated colours would bleed further with each replacement.
  config.use_sharp_yuv = native.storage.empty() ? 0 : 1;
  if (options.lossless) {
    WebPConfigLosslessPreset(&config, effort);
    config.exact = 1;  // or the colours under transparent pixels are lost
  }
  return config;
}

/// The chunks that hold one frame's pixels.
class EncodedFrame {
 public:
  EncodedFrame(const ConstView& page, const WebPConfig& config) {
    const Format& format = page.format();
    WebPPicture picture;
    expect(WebPPictureInit(&picture) != 0, "the libwebp that pixfuse was built for");
    picture.use_argb = 1;
    picture.width = static_cast<int>(format.width);
    picture.height = static_cast<int>(format.height);
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &file_;
    picture.progress_hook = [](int, const WebPPicture*) { return is_interrupted() ? 0 : 1; };
    WebPMemoryWriterInit(&file_);
    errno = 0;
    bool done = WebPPictureAlloc(&picture) != 0;
    if (done) {
      fill(page, picture);
      done = WebPEncode(&config, &picture) != 0;
    }
    // The lossless encoder can carry on without memory that it asked for, and claim success.
    const WebPEncodingError error =
        errno == ENOMEM ? VP8_ENC_ERROR_OUT_OF_MEMORY : picture.error_code;
    WebPPictureFree(&picture);
    if (done && error == VP8_ENC_OK) return;
    WebPMemoryWriterClear(&file_);
    stop_if_interrupted();
    // Some failures to allocate set no code, and a write into memory can fail in no other way.
    if (error < VP8_ENC_ERROR_NULL_PARAMETER || error == VP8_ENC_ERROR_BAD_WRITE)
      fail_out_of_memory();
    fail(Category::unsupported, "the image has too much detail for WebP at this size; lower the ",
         "quality, or use .jpg or .png");
  }
  EncodedFrame(const EncodedFrame&) = delete;
  EncodedFrame& operator=(const EncodedFrame&) = delete;
  ~EncodedFrame() { WebPMemoryWriterClear(&file_); }

  [[nodiscard]] std::string_view chunks() const {
    constexpr std::size_t kFeatureChunkBytes = 18;
    const std::string_view all =
        as_text(std::as_bytes(std::span(file_.mem, file_.size))).substr(kRiffHeadBytes);
    return all.substr(all.starts_with("VP8X") ? kFeatureChunkBytes : 0);
  }

 private:
  static void fill(const ConstView& page, const WebPPicture& picture) {
    const Format& format = page.format();
    for (std::int64_t y = 0; y < format.height; ++y) {
      std::uint32_t* row = picture.argb + y * picture.argb_stride;
      for (std::int64_t x = 0; x < format.width; ++x) {
        const auto [r, g, b, a] = rgba_of(page.row(y) + x * format.channels, format);
        row[x] = std::uint32_t{a} << 24 | r << 16 | g << 8 | b;
      }
    }
  }

  WebPMemoryWriter file_{};
};

std::string size_bytes(const Format& format) {
  return little_endian(format.width - 1, 3) + little_endian(format.height - 1, 3);
}

class WebpEncoder final : public Encoder {
 public:
  explicit WebpEncoder(const Output& output)
      : sink_(output.sink), stack_(output.stack), options_(output.options), start_(sink_.size()) {}

  void add(const ConstView& page, const Metadata& metadata, const Native& native) override {
    if (sink_.size() == start_) begin(page.format(), metadata, native);
    const EncodedFrame frame(page, config_);
    if (!animated()) return sink_.write(frame.chunks());
    constexpr char kReplacesTheCanvas = 2;
    const auto time = std::llround(std::min(1000 * metadata.duration, kMaxMilliseconds));
    write_chunk("ANMF", concat(little_endian(0, 6), size_bytes(page.format()),
                               little_endian(time, 3), kReplacesTheCanvas, frame.chunks()));
  }

  void finish(const Stack& /*stack*/) override {
    for (const Block& chunk : last_chunks_) write_chunk(chunk.name, chunk.data);
    if (sink_.size() - start_ > UINT32_MAX)
      fail(Category::unsupported, "WebP holds at most 4 GiB; use .tif");
    sink_.overwrite(start_ + 4, little_endian(sink_.size() - start_ - 8, 4));
  }

 private:
  [[nodiscard]] bool animated() const { return stack_.kind == Stack::Kind::animation; }

  void begin(const Format& format, const Metadata& metadata, const Native& native) {
    config_ = config_of(options_, native);
    if (!metadata.exif.empty())
      last_chunks_.push_back({"EXIF", std::string(as_text(metadata.exif))});
    if (!metadata.xmp.empty()) last_chunks_.push_back({"XMP ", metadata.xmp});
    for (const Block& block : native.blocks) {
      if (block.name.size() == 4) last_chunks_.push_back(block);
    }
    sink_.write("RIFFsizeWEBP");
    const unsigned features = (animated() ? kAnimation : 0U) |
                              (metadata.exif.empty() ? 0U : kExif) |
                              (metadata.xmp.empty() ? 0U : kXmp) | (format.alpha ? kAlpha : 0U) |
                              (metadata.profile.empty() ? 0U : kProfile);
    // Lossless pixels say for themselves that they have alpha.
    const bool was_simple = !native.storage.empty() && native.number("extended") == 0;
    const bool is_simple = features == 0
                               ? native.number("extended") == 0
                               : features == kAlpha && config_.lossless != 0 && was_simple;
    if (!is_simple || !last_chunks_.empty())
      write_chunk("VP8X", little_endian(features, 4) + size_bytes(format));
    if (!metadata.profile.empty()) write_chunk("ICCP", as_text(metadata.profile));
    std::string background(native.text("background"));
    background.resize(4);
    if (animated())
      write_chunk("ANIM", background + little_endian(std::clamp(stack_.loops, 0, 65'535), 2));
  }

  void write_chunk(std::string_view name, std::string_view data) {
    sink_.write(concat(name, little_endian(data.size(), 4)));
    sink_.write(data);
    sink_.write(std::string(data.size() % 2, '\0'));
  }

  Sink& sink_;
  const Stack& stack_;
  const WriteOptions& options_;
  std::int64_t start_;  ///< Other files may come before it.
  WebPConfig config_{};
  std::vector<Block> last_chunks_;
};

}  // namespace

std::unique_ptr<Encoder> webp_encoder(const Output& output) {
  return std::make_unique<WebpEncoder>(output);
}

}  // namespace pixfuse::io
