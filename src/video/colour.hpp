// Between pictures and images, by the picture's own matrix and range.
//
// The arithmetic is `f32`, in a fixed order, so every instruction set gives the same bytes. Chroma
// is repeated on the way in and averaged on the way out, so that a round trip does not blur it.
#pragma once

#include "pixfuse/view.hpp"
#include "video/picture.hpp"

namespace pixfuse::video {

/// `image` is in host memory, and has `picture.format.image()`.
void to_image(const Picture& picture, const View& image, int threads);

/// `image` is in host memory. For luma and chroma, it is gray or RGB of either depth; for luma
/// alone, gray; otherwise it has `picture.format.image()`.
void to_picture(const ConstView& image, const Picture& picture, int threads);

}  // namespace pixfuse::video
