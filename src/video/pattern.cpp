#include "video/pattern.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "core/limits.hpp"
#include "pixfuse/image.hpp"
#include "video/decoder_memory.hpp"
#include "video/rate.hpp"

namespace pixfuse::video {
namespace {

using Colour = std::array<std::uint8_t, 3>;

constexpr int kPixelsPerFrame = 4;

Colour colour_at(std::int64_t x, std::int64_t y, const Format& format) {
  const auto level = [](bool lit) -> std::uint8_t { return lit ? 255 : 0; };
  const std::int64_t bar = x * 8 / format.width;
  const std::int64_t quarter = y * 4 / format.height;
  // White, yellow, cyan, green, magenta, red, blue and black.
  if (quarter < 2) return {level((bar & 2) == 0), level((bar & 4) == 0), level((bar & 1) == 0)};
  // Under each bar the squares are twice as large as under the last.
  const std::uint8_t gray = quarter == 2 ? static_cast<std::uint8_t>(x * 256 / format.width)
                                         : level((((x ^ y) >> bar) & 1) != 0);
  return {gray, gray, gray};
}

/// The pattern is drawn once, twice as wide as a frame. Each frame is a window on that.
class Pattern final : public Decoder {
 public:
  Pattern(const Format& format, double fps)
      : format_(format),
        traits_(at_rate(fps)),
        strip_(std::make_shared<Image>(Format{2 * format.width, format.height, 3})) {
    for (std::int64_t y = 0; y < format.height; ++y) {
      std::byte* row = strip_->view().row(y);
      for (std::int64_t x = 0; x < format.width; ++x) {
        std::memcpy(row + 3 * x, colour_at(x, y, format).data(), 3);
      }
      std::copy_n(row, format.row_bytes(), row + format.row_bytes());
    }
  }

  [[nodiscard]] Traits traits() const override { return traits_; }

  std::optional<Picture> next() override {
    const View strip = strip_->view();
    const std::int64_t index = count_++;
    return Picture{.format = PictureFormat::packed(format_),
                   .planes = {strip.data() + 3 * (index * kPixelsPerFrame % format_.width)},
                   .pitches = {strip.pitch()},
                   .owner = strip_,
                   .time = static_cast<double>(index) * traits_.tick.value(),
                   .duration = traits_.tick.value()};
  }

 private:
  Format format_;
  Traits traits_;
  std::shared_ptr<Image> strip_;
  std::int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> test_pattern(const VideoReadOptions& options) {
  const bool sized = options.width != 0 || options.height != 0;
  const Format format{sized ? options.width : 640, sized ? options.height : 480, 3};
  check_format(format, options.max_pixels);
  check_decoder_memory(format, options.max_memory);
  return std::make_unique<Pattern>(format, options.fps == 0 ? 30 : options.fps);
}

}  // namespace pixfuse::video
