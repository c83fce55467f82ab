#include "core/limits.hpp"

#include <cmath>

#include "core/fail.hpp"

namespace pixfuse {

void check_format(const Format& format) {
  if (format.width < 1 || format.height < 1) {
    fail(Category::argument, "an image must be at least 1x1, not ", format.width, 'x',
         format.height);
  }
  if (format.channels < 1 || format.channels > kMaxChannels) {
    fail(Category::argument, "an image has 1 to ", kMaxChannels, " channels, not ",
         format.channels);
  }
  if (format.alpha && format.channels == 1) {
    fail(Category::argument, "an image with alpha needs another channel too; this one has only 1");
  }
  if (const float white = format.meaning.white.value_or(1); !(white >= 0) || std::isinf(white)) {
    fail(Category::argument, "a white level is a number above 0, not ", static_cast<double>(white));
  }
  if (format.width > kMaxSide || format.height > kMaxSide) {
    fail(Category::limit, "an image of ", format.width, 'x', format.height,
         " is over the limit of ", kMaxSide, " pixels a side");
  }
}

void check_format(const Format& format, std::int64_t max_pixels) {
  check_format(format);
  if (format.width * format.height > max_pixels) {
    fail(Category::limit, "an image of ", format.width, 'x', format.height,
         " is over the limit of ", max_pixels, " pixels; --max-pixels (max_pixels) raises it");
  }
}

std::int64_t batch_bytes(const Format& format, std::int64_t frames) {
  constexpr std::int64_t kMaxBytes = std::int64_t{1} << 60;
  check_format(format);
  if (frames < 1) fail(Category::argument, "a batch has at least 1 frame, not ", frames);
  if (frames > kMaxBytes / format.frame_bytes()) {
    fail(Category::limit, frames, " frames of ", to_string(format), " do not fit in memory");
  }
  return frames * format.frame_bytes();
}

}  // namespace pixfuse
