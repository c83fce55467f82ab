#include "video/module/letterbox.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>
#include <array>
#include <cmath>

namespace pixfuse::video {
namespace {

double shape_or_square(AVRational shape) { return shape.num > 0 ? av_q2d(shape) : 1; }

}  // namespace

Letterbox::Letterbox(const Pixels& target, AVRational pixel_shape)
    : target_(target), pixel_shape_(shape_or_square(pixel_shape)) {}

Picture Letterbox::convert(const AVFrame& frame, AVRational pixel_shape) {
  const Pixels from = Pixels::of(frame);
  const Pixels inner = inner_for(from, pixel_shape);
  Picture picture = pool_.take(*target_.picture_format());
  picture.fitted = from.width != target_.width || from.height != target_.height;
  lend(picture, *whole_);
  if (!picture.fitted || inner == target_) {
    scaler_.convert(frame, from, *whole_, target_);
    return picture;
  }
  // swscale writes whole vectors, so it cannot fill just the middle of a row.
  if (!inner_ || inner_->width != inner.width || inner_->height != inner.height)
    inner_ = blank_frame(inner);
  scaler_.convert(frame, from, *inner_, inner);
  centre(*inner_, picture);
  return picture;
}

Pixels Letterbox::inner_for(const Pixels& from, AVRational pixel_shape) const {
  const double aspect = from.width * shape_or_square(pixel_shape) / pixel_shape_ / from.height;
  // Each bar covers whole samples of chroma.
  const auto side = [](double exact, int whole, int shift) {
    const int step = 2 << shift;
    const auto steps = static_cast<int>(std::lround(std::max(whole - exact, 0.0) / step));
    return whole - step * std::min(steps, (whole - 1) / step);
  };
  const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(target_.format);
  Pixels inner = target_;
  inner.width = side(target_.height * aspect, target_.width, layout.log2_chroma_w);
  inner.height = side(target_.width / aspect, target_.height, layout.log2_chroma_h);
  return inner;
}

void Letterbox::centre(const AVFrame& inner, const Picture& picture) const {
  std::array<std::ptrdiff_t, 4> pitches{};
  std::ranges::copy(picture.pitches, pitches.begin());
  check(av_image_fill_black(whole_->data, pitches.data(), target_.format,
                            target_.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG, target_.width,
                            target_.height),
        "a frame cannot be padded");
  PictureFormat part = picture.format;
  part.width = inner.width;
  part.height = inner.height;
  for (int plane = 0; plane < part.planes(); ++plane) {
    const std::int64_t top = (picture.format.rows(plane) - part.rows(plane)) / 2;
    const std::int64_t left = (picture.format.row_bytes(plane) - part.row_bytes(plane)) / 2;
    av_image_copy_plane(reinterpret_cast<std::uint8_t*>(picture.row(plane, top) + left),
                        whole_->linesize[plane], inner.data[plane], inner.linesize[plane],
                        static_cast<int>(part.row_bytes(plane)),
                        static_cast<int>(part.rows(plane)));
  }
}

}  // namespace pixfuse::video
