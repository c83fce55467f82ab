// Reading WebP, through libwebp.
#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/out_of_memory.hpp"
#include "io/codec.hpp"
#include "io/exif.hpp"
#include "io/little_endian.hpp"

namespace pixfuse::io {
namespace {

/// Few of libwebp's calls say why they failed, but `malloc` does. Clear `errno` before them.
[[noreturn]] void fail_decoding() {
  if (errno == ENOMEM) fail_out_of_memory();
  fail(Category::file, "cannot decode the WebP: it is damaged");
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
  }

  [[nodiscard]] Stack stack() const override {
    if (!animated_) return {};
    return {.kind = Stack::Kind::animation,
            .times = feature(WEBP_FF_FRAME_COUNT),
            .loops = static_cast<int>(feature(WEBP_FF_LOOP_COUNT))};
  }

  Header select(std::int64_t page) override {
    page_ = page;
    Header header{format_, {.profile = chunk("ICCP"), .exif = bare_exif(chunk("EXIF"))}};
    header.metadata.resolution = exif_resolution(header.metadata.exif);
    header.orientation = exif_orientation(header.metadata.exif);
    header.scratch_bytes = static_cast<std::int64_t>(data_.size);
    errno = 0;
    WebPIterator frame{};
    if (WebPDemuxGetFrame(chunks_.get(), static_cast<int>(page + 1), &frame) == 0) fail_decoding();
    header.metadata.duration = frame.duration / 1000.0;
    WebPDemuxReleaseIterator(&frame);
    return header;
  }

  /// A lossless image is unpacked at 4 bytes a pixel, and an animation has two such canvases.
  [[nodiscard]] int scratch_images() const override { return animated_ ? 4 : 2; }

  void decode(const View& stored) override {
    auto* to = reinterpret_cast<std::uint8_t*>(stored.data());
    errno = 0;
    if (!animated_) {
      const auto into = format_.alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
      const auto pitch = static_cast<int>(stored.pitch());
      if (into(data_.bytes, data_.size, to, format_.frame_bytes(), pitch) == nullptr)
        fail_decoding();
      return;
    }
    const std::uint8_t* canvas = play();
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
    void operator()(WebPAnimDecoder* player) const { WebPAnimDecoderDelete(player); }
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

  /// The RGBA canvas at the selected frame. Each frame is laid over those before it.
  const std::uint8_t* play() {
    if (!player_ || next_ > page_) {
      player_.reset();
      player_.reset(WebPAnimDecoderNew(&data_, nullptr));
      next_ = 0;
    }
    std::uint8_t* canvas = nullptr;
    for (int time = 0; next_ <= page_; ++next_) {
      if (player_ && WebPAnimDecoderGetNext(player_.get(), &canvas, &time) != 0) continue;
      player_.reset();
      fail_decoding();
    }
    return canvas;
  }

  WebPData data_{};
  std::unique_ptr<WebPDemuxer, Release> chunks_;
  Format format_;
  bool animated_ = false;
  std::int64_t page_ = 0;
  std::unique_ptr<WebPAnimDecoder, Release> player_;
  std::int64_t next_ = 0;  ///< The frame that the player gives next.
};

}  // namespace

std::unique_ptr<Decoder> webp_decoder(Source& source, const ReadOptions& /*options*/) {
  return std::make_unique<WebpDecoder>(source);
}

}  // namespace pixfuse::io
