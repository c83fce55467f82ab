#include "io/codec.hpp"

#include "core/fail.hpp"
#include "core/limits.hpp"

namespace pixfuse::io {

void check_samples(const Format& format) {
  if (format.type != Type::u8) {
    fail(Category::unsupported, format.type == Type::u16 ? "16-bit" : "floating-point", " (",
         to_string(format.type), ") images are not supported; convert the image to 8 bits first");
  }
  if (format.alpha) {
    fail(Category::unsupported,
         "images with alpha (transparency) are not supported; flatten the image first");
  }
  if (format.order != ChannelOrder::rgb) {
    fail(Category::unsupported, "BGR images are not supported; reorder the channels to RGB first");
  }
}

void check_header(const Format& format, const ReadOptions& options) {
  if (format.width < 1 || format.height < 1 || format.channels < 1) {
    fail(Category::file, "the image has no pixels: it is ", to_string(format));
  }
  check_format(format, options.max_pixels);
  check_samples(format);
}

void check_picture(const ConstView& image, std::string_view container) {
  if (image.frames() != 1) {
    fail(Category::unsupported, container, " holds one frame, not ", image.frames(), "; use .npy");
  }
  if (const int channels = image.format().channels; channels != 1 && channels != 3) {
    fail(Category::unsupported, container, " holds gray or RGB, not ", channels,
         " channels without alpha; use .npy");
  }
}

}  // namespace pixfuse::io
