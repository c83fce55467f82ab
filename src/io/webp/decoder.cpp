// Reading WebP, through libwebp. Animations are played here, since its own player searches from the
// start for every frame, and so takes time that grows with the square of their number.
#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/out_of_memory.hpp"
#include "io/animation.hpp"
#include "io/codec.hpp"
#include "io/metadata/exif.hpp"
#include "io/metadata/xmp.hpp"
#include "io/webp/chunks.hpp"
#include "io/webp/extras.hpp"

namespace pixfuse::io {
namespace {

/// Few of libwebp's calls say why they failed, but `malloc` does. Clear `errno` before them.
[[noreturn]] void fail_decoding() {
  if (errno == ENOMEM) fail_out_of_memory();
  fail(Category::file, "cannot decode the WebP: it is damaged");
}

const std::uint8_t* octets(std::string_view data) {
  return reinterpret_cast<const std::uint8_t*>(data.data());
}

Format rgba(std::int64_t width, std::int64_t height) {
  return {.width = width, .height = height, .channels = 4, .alpha = true};
}

void decode_into(std::string_view data, const View& image) {
  const auto into = image.format().alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  errno = 0;
  if (into(octets(data), data.size(), reinterpret_cast<std::uint8_t*>(image.data()),
           image.format().frame_bytes(), static_cast<int>(image.pitch())) == nullptr) {
    fail_decoding();
  }
}

class WebpDecoder final : public Decoder {
 public:
  explicit WebpDecoder(Source& source) {
    if (little_endian_at(source.peek(8), 4, 4) > source.size() - 8) fail_truncated();
    data_ = {reinterpret_cast<const std::uint8_t*>(source.bytes().data()), source.bytes().size()};
    errno = 0;
    chunks_.reset(WebPDemux(&data_));
    WebPBitstreamFeatures features{};
    if (!chunks_ || WebPGetFeatures(data_.bytes, data_.size, &features) != VP8_STATUS_OK ||
        feature(WEBP_FF_FRAME_COUNT) == 0) {
      fail_decoding();
    }
    animated_ = features.has_animation != 0;
    format_ = {.width = feature(WEBP_FF_CANVAS_WIDTH),
               .height = feature(WEBP_FF_CANVAS_HEIGHT),
               .channels = features.has_alpha != 0 ? 4 : 3,
               .alpha = features.has_alpha != 0};
    if (format_.width != features.width || format_.height != features.height) fail_decoding();
    if (animated_) find_frames();
  }

  [[nodiscard]] Stack stack() const override {
    if (!animated_) return {};
    return {.kind = Stack::Kind::animation,
            .times = std::ssize(animation_.frames),
            .loops = static_cast<int>(feature(WEBP_FF_LOOP_COUNT))};
  }

  Header select(std::int64_t page) override {
    page_ = page;
    Header header{
        format_, {.profile = chunk("ICCP"), .exif = copy_bytes(bare_exif(as_text(chunk("EXIF"))))}};
    header.metadata.resolution = exif_resolution(as_text(header.metadata.exif));
    const std::optional<int> stated = exif_orientation(as_text(header.metadata.exif));
    header.orientation = stated ? *stated : xmp_orientation(as_text(chunk("XMP ")));
    header.scratch_bytes = static_cast<std::int64_t>(data_.size);
    if (animated_) header.metadata.duration = animation_.frames[page].duration;
    return header;
  }

  void read_extras(Metadata& metadata, Native& native) override {
    if (page_ == 0) read_webp_extras(as_text(bytes()), metadata, native);
  }

  std::optional<std::int64_t> end_of_file(std::int64_t start) override {
    return start + static_cast<std::int64_t>(riff_end(as_text(bytes()).substr(start)));
  }

  /// A lossless image is unpacked at 4 bytes a pixel, and an animation has a canvas and a frame
  /// besides.
  [[nodiscard]] int scratch_images() const override { return animated_ ? 4 : 2; }

  void decode(const View& stored) override {
    if (!animated_) return decode_into(as_text(bytes()), stored);
    const auto pixels_of = [&](const Animation::Frame& frame) {
      Image image(rgba(frame.area.width, frame.area.height));
      decode_into(data_at(frame.data_start).substr(kFrameHeadBytes), image);
      return image;
    };
    const std::byte* canvas =
        animation_.play(page_, rgba(format_.width, format_.height), pixels_of).data();
    std::byte* to = stored.data();
    if (format_.alpha) {
      std::memcpy(to, canvas, format_.frame_bytes());
      return;
    }
    for (std::int64_t i = 0; i < format_.width * format_.height; ++i)
      std::memcpy(to + 3 * i, canvas + 4 * i, 3);
  }

 private:
  struct Release {
    void operator()(WebPDemuxer* chunks) const { WebPDemuxDelete(chunks); }
  };

  [[nodiscard]] std::int64_t feature(WebPFormatFeature which) const {
    return WebPDemuxGetI(chunks_.get(), which);
  }

  std::vector<std::byte> chunk(const char* name) const {
    WebPChunkIterator found{};
    if (WebPDemuxGetChunk(chunks_.get(), name, 1, &found) == 0) return {};
    const WebPData data = found.chunk;
    WebPDemuxReleaseChunkIterator(&found);
    return copy_bytes(data.bytes, data.size);
  }

  [[nodiscard]] std::span<const std::byte> bytes() const {
    return std::as_bytes(std::span(data_.bytes, data_.size));
  }

  /// Of the chunk that starts there.
  [[nodiscard]] std::string_view data_at(std::size_t start) const {
    const std::string_view chunk = as_text(bytes()).substr(start);
    return chunk.substr(kChunkHeadBytes, little_endian_at(chunk, 4, 4));
  }

  void find_frames() {
    const std::string_view all = as_text(bytes());
    for_chunks(riff_chunks(all), [&](std::string_view name, std::string_view data) {
      if (name == "ANMF") add_frame(data, name.data() - all.data());
    });
    if (animation_.frames.empty()) fail_decoding();
  }

  void add_frame(std::string_view data, std::int64_t start) {
    int width = 0;
    int height = 0;
    errno = 0;
    if (data.size() < kFrameHeadBytes ||
        WebPGetInfo(octets(data) + kFrameHeadBytes, data.size() - kFrameHeadBytes, &width,
                    &height) == 0) {
      fail_decoding();
    }
    const auto field = [&](int at) -> std::int64_t { return little_endian_at(data, at, 3); };
    const Region area{2 * field(0), 2 * field(3), width, height};
    if (area.x + width > format_.width || area.y + height > format_.height) fail_decoding();
    const auto disposal =
        (data[15] & 1) != 0 ? Animation::Disposal::clear : Animation::Disposal::keep;
    animation_.frames.push_back(
        {area, static_cast<double>(field(12)) / 1000, disposal, (data[15] & 2) == 0, start});
  }

  WebPData data_{};
  std::unique_ptr<WebPDemuxer, Release> chunks_;
  Format format_;
  bool animated_ = false;
  std::int64_t page_ = 0;
  Animation animation_;
};

}  // namespace

std::unique_ptr<Decoder> webp_decoder(Source& source, const ReadOptions& options) {
  if (!source.in_memory()) check_held_whole("a WebP", source.size(), options.max_memory);
  return std::make_unique<WebpDecoder>(source);
}

}  // namespace pixfuse::io
