#pragma once

#include "video/module/pixels.hpp"

namespace pixfuse::video {

/// Brings frames to one size and layout. One of another shape is scaled to fit, between black bars.
class Letterbox {
 public:
  /// `target` has a `picture_format`. A pixel's shape is its width over its height, or 0 for 1.
  Letterbox(const Pixels& target, AVRational pixel_shape);

  [[nodiscard]] const Pixels& target() const { return target_; }
  Picture convert(const AVFrame& frame, AVRational pixel_shape);

 private:
  /// The largest part of the target that shows such a frame undistorted.
  [[nodiscard]] Pixels inner_for(const Pixels& from, AVRational pixel_shape) const;
  void centre(const AVFrame& inner, const Picture& picture) const;

  Pixels target_;
  double pixel_shape_;
  Scaler scaler_;
  PicturePool pool_;
  Frame whole_{allocated(av_frame_alloc())};
  Frame inner_;
};

}  // namespace pixfuse::video
