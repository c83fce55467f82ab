#include "video/module/trial.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "video/module/muxer.hpp"
#include "video/module/original.hpp"
#include "video/module/pixels.hpp"

namespace pixfuse::video {
namespace {

class MemoryInput final : public Input {
 public:
  explicit MemoryInput(std::string_view bytes) : bytes_(bytes) {}

  std::int64_t read(std::span<std::byte> into) override {
    const std::string_view rest = bytes_.substr(std::min(position_, bytes_.size()));
    const std::size_t count = rest.copy(reinterpret_cast<char*>(into.data()), into.size());
    position_ += count;
    return static_cast<std::int64_t>(count);
  }
  [[nodiscard]] std::optional<std::int64_t> size() const override { return bytes_.size(); }
  void seek(std::int64_t position) override { position_ = position; }
  void cancel() override {}

 private:
  std::string_view bytes_;
  std::size_t position_ = 0;
};

using Colour = std::array<std::uint8_t, 3>;

/// Of the upper and the lower half, so that a picture that comes back upside down fails.
std::array<Colour, 2> test_colours(const Pixels& stored) {
  const bool gray = av_pix_fmt_desc_get(stored.format)->nb_components < 3;
  const Colour upper = gray ? Colour{255, 255, 255} : Colour{200, 40, 50};
  const Colour lower = gray ? Colour{0, 0, 0} : Colour{40, 190, 100};
  return {upper, stored.height < 32 ? upper : lower};  // in a tiny picture they would blend
}

Frame in_format(const AVFrame& frame, const Pixels& from, const Pixels& to) {
  Frame converted = blank_frame(to);
  Scaler().convert(frame, from, *converted, to);
  return converted;
}

std::uint8_t* pixel_of(const AVFrame& rgb, std::ptrdiff_t x, std::ptrdiff_t y) {
  return rgb.data[0] + y * rgb.linesize[0] + 3 * x;
}

}  // namespace

bool survives_trial(AVCodecContext& encoder, const std::string& extension) try {
  const Pixels stored = Pixels::of(encoder);
  const Pixels rgb{AV_PIX_FMT_RGB24, stored.width, stored.height, AVCOL_SPC_RGB, true};
  const std::array<Colour, 2> colours = test_colours(stored);
  const Frame picture = blank_frame(rgb);
  for (int y = 0; y < rgb.height; ++y) {
    for (int x = 0; x < rgb.width; ++x)
      std::ranges::copy(colours[2 * y / rgb.height], pixel_of(*picture, x, y));
  }
  const Frame frame = in_format(*picture, rgb, stored);
  describe_frame(encoder, *frame);
  frame->pts = 0;

  Muxer muxer(nullptr, extension);
  const AVStream& stream = muxer.add_stream(encoder);
  muxer.start();
  const Packet packet(allocated(av_packet_alloc()));
  for (const AVFrame* next : std::array<const AVFrame*, 2>{frame.get(), nullptr}) {
    encode(&encoder, next, packet.get(), [&](AVPacket& coded) {
      coded.duration = std::max<std::int64_t>(
          av_rescale_q(1, av_inv_q(encoder.framerate), encoder.time_base), 1);
      muxer.write(coded, encoder.time_base, stream);
    });
  }
  muxer.finish();

  const std::string bytes = muxer.take_bytes();
  const Original written([&] { return std::make_shared<MemoryInput>(bytes); }, "");
  const AVFrame& decoded = written.first_frame();
  if (decoded.width != rgb.width || decoded.height != rgb.height) return false;
  const Frame seen = in_format(decoded, Pixels::of(decoded), rgb);
  const int tolerance = std::max(12, 256 >> std::max(stored.bits() - 1, 2));
  const auto is_near = [&](int a, int b) { return std::abs(a - b) <= tolerance; };
  return std::ranges::all_of(std::array{0, 1}, [&](int half) {
    const std::uint8_t* pixel = pixel_of(*seen, rgb.width / 2, rgb.height * (1 + 2 * half) / 4);
    return std::equal(pixel, pixel + 3, colours[half].begin(), is_near);
  });
} catch (const Error&) {
  return false;
}

}  // namespace pixfuse::video
