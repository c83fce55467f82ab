// FFmpeg's pixel formats as pictures. The library converts the usual ones itself, and swscale
// brings all others to one of those.
#pragma once

#include <array>
#include <optional>

#include "video/module/av.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

namespace pixfuse::video {

/// One side of a conversion.
struct Pixels {
  AVPixelFormat format = AV_PIX_FMT_NONE;
  int width = 0;
  int height = 0;
  AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;
  bool full_range = false;

  static Pixels of(const AVFrame& frame);
  /// What an encoder takes.
  static Pixels of(const AVCodecContext& encoder);

  /// Whether it has luma and chroma.
  [[nodiscard]] bool is_yuv() const;
  [[nodiscard]] bool has_alpha() const;
  [[nodiscard]] int bits() const;
  /// Empty if the library cannot take it as it lies. Throws for a matrix that it does not know.
  [[nodiscard]] std::optional<PictureFormat> picture_format() const;
  /// The nearest that has a `picture_format`.
  [[nodiscard]] Pixels plain() const;

  bool operator==(const Pixels&) const = default;
};

/// False for the tags that say nothing of how luma and chroma were made.
bool names_matrix(AVColorSpace tag);
/// What players take for frames whose tag names none.
AVColorSpace implied_matrix(int width, int height);

/// Of an image that is gray, RGB or RGBA.
AVPixelFormat pixel_format_of(const Format& image);

/// Whether the format's very name says that its range is full.
bool is_jpeg_format(AVPixelFormat format);

Frame blank_frame(const Pixels& pixels);

/// Points `frame` at the picture's planes.
void lend(const Picture& picture, AVFrame& frame);

class Scaler {
 public:
  void convert(const AVFrame& in, const Pixels& from, const AVFrame& out, const Pixels& to);

 private:
  std::array<Pixels, 2> sides_ = {};
  Owned<SwsContext, sws_freeContext> context_;
};

}  // namespace pixfuse::video
