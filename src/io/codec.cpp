#include "io/codec.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/limits.hpp"

namespace pixfuse::io {

void check_header(const Format& format, const ReadOptions& options) {
  if (format.width < 1 || format.height < 1 || format.channels < 1) {
    fail(Category::file, "the image has no pixels: it is ", to_string(format));
  }
  check_format(format, options.max_pixels);
}

void check_picture(const ConstView& image, const Picture& container) {
  const auto refuse = [&](const auto&... why) {
    fail(Category::unsupported, container.name, why...);
  };
  const Format& format = image.format();
  if (image.frames() != 1) refuse(" holds one frame, not ", image.frames(), "; use .npy");
  if (format.planar) refuse(" holds no planar images; drop the step 'planar', or use .npy");
  if (format.type == Type::u16 && !container.holds_u16) {
    refuse(" holds no 16-bit samples; add the step 'convert u8', or use .png");
  }
  if (format.type != Type::u8 && format.type != Type::u16) {
    refuse(" holds no ", to_string(format.type),
           " samples; add the step 'convert u8', or use .npy");
  }
  if (format.alpha && !container.holds_alpha)
    refuse(" holds no alpha; add the step 'flatten', or use .png");
  if (const int colours = format.channels - (format.alpha ? 1 : 0); colours != 1 && colours != 3) {
    refuse(" holds gray or RGB, not ", colours, " channels without alpha; use .npy");
  }
}

void swap_bytes(std::span<std::byte> bytes, int sample_size) {
  if (sample_size == 1) return;
  for (auto sample = bytes.begin(); sample != bytes.end(); sample += sample_size)
    std::reverse(sample, sample + sample_size);
}

}  // namespace pixfuse::io
