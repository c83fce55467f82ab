#include "video/module/pixels.hpp"

#include <string>
#include <string_view>

namespace pixfuse::video {
namespace {

const AVPixFmtDescriptor& describe(AVPixelFormat format) {
  const AVPixFmtDescriptor* descriptor = av_pix_fmt_desc_get(format);
  if (descriptor == nullptr) fail(Category::unsupported, "its pixel format is unknown");
  return *descriptor;
}

Matrix matrix_of(AVColorSpace space) {
  switch (space) {
    case AVCOL_SPC_BT709: return kBt709;
    case AVCOL_SPC_FCC: return {0.30, 0.11};
    case AVCOL_SPC_SMPTE240M: return {0.212, 0.087};
    case AVCOL_SPC_BT2020_NCL: return {0.2627, 0.0593};
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M:
    case AVCOL_SPC_UNSPECIFIED: return kBt601;
    default:
      const char* name = av_color_space_name(space);
      fail(Category::unsupported, "its colour matrix, ",
           name != nullptr ? std::string(name) : concat(+space),
           ", is not supported; convert it to bt709 or bt2020nc, as ffmpeg's zscale can");
  }
}

/// Whether each component has its own plane, in order, of whole native integers.
bool is_plain_planes(const AVPixFmtDescriptor& format) {
  if ((format.flags & ~std::uint64_t{AV_PIX_FMT_FLAG_PLANAR}) != 0) return false;
  for (int c = 0; c < format.nb_components; ++c) {
    const AVComponentDescriptor& part = format.comp[c];
    if (part.plane != c || part.shift != 0 || part.depth < 8 || part.depth > 16 ||
        part.step != (part.depth + 7) / 8) {
      return false;
    }
  }
  return true;
}

}  // namespace

AVColorSpace implied_matrix(int width, int height) {
  return implies_bt709(width, height) ? AVCOL_SPC_BT709 : AVCOL_SPC_BT470BG;
}

bool names_matrix(AVColorSpace tag) {
  return tag != AVCOL_SPC_UNSPECIFIED && tag != AVCOL_SPC_RESERVED && tag != AVCOL_SPC_RGB;
}

Pixels Pixels::of(const AVFrame& frame) {
  Pixels pixels{static_cast<AVPixelFormat>(frame.format), frame.width, frame.height,
                frame.colorspace};
  if (!names_matrix(pixels.matrix)) pixels.matrix = implied_matrix(frame.width, frame.height);
  // Gray and RGB are full unless they say otherwise, and YUV the other way round.
  pixels.full_range = pixels.is_yuv()
                          ? frame.color_range == AVCOL_RANGE_JPEG || is_jpeg_format(pixels.format)
                          : frame.color_range != AVCOL_RANGE_MPEG;
  return pixels;
}

Pixels Pixels::of(const AVCodecContext& encoder) {
  return {encoder.pix_fmt, encoder.width, encoder.height,
          names_matrix(encoder.colorspace) ? encoder.colorspace
                                           : implied_matrix(encoder.width, encoder.height),
          encoder.color_range == AVCOL_RANGE_JPEG};
}

bool Pixels::is_yuv() const {
  return describe(format).nb_components >= 3 && (describe(format).flags & AV_PIX_FMT_FLAG_RGB) == 0;
}

bool Pixels::has_alpha() const { return (describe(format).flags & AV_PIX_FMT_FLAG_ALPHA) != 0; }

int Pixels::bits() const {
  const AVPixFmtDescriptor& layout = describe(format);
  const bool mosaic = (layout.flags & AV_PIX_FMT_FLAG_BAYER) != 0;
  return mosaic ? av_get_bits_per_pixel(&layout) : layout.comp[0].depth;
}

std::optional<PictureFormat> Pixels::picture_format() const {
  const AVPixFmtDescriptor& layout = describe(format);
  PictureFormat picture{width, height, layout.nb_components, bits()};
  if (is_plain_planes(layout)) {
    picture.shift_x = layout.log2_chroma_w;
    picture.shift_y = layout.log2_chroma_h;
    picture.full_range = full_range;
    if (is_yuv()) picture.matrix = matrix_of(matrix);
    return picture;
  }
  if (format != pixel_format_of(picture.image())) return std::nullopt;
  return PictureFormat::packed(picture.image());
}

Pixels Pixels::plain() const {
  if (picture_format()) return *this;
  const AVPixFmtDescriptor& layout = describe(format);
  const bool deep = bits() > 8;
  Pixels result = *this;
  if (is_yuv() && !has_alpha()) {
    result.format = deep ? AV_PIX_FMT_YUV444P16 : AV_PIX_FMT_YUV444P;
    if (layout.log2_chroma_w > 0) result.format = deep ? AV_PIX_FMT_YUV422P16 : AV_PIX_FMT_YUV422P;
    if (layout.log2_chroma_h > 0) result.format = deep ? AV_PIX_FMT_YUV420P16 : AV_PIX_FMT_YUV420P;
    return result;
  }
  const bool gray = layout.nb_components == 1 && (layout.flags & AV_PIX_FMT_FLAG_PAL) == 0;
  const int colours = gray ? 1 : 3;
  result.format =
      pixel_format_of({.channels = has_alpha() ? 4 : colours, .type = deep ? Type::u16 : Type::u8});
  result.full_range = full_range || !gray;
  return result;
}

AVPixelFormat pixel_format_of(const Format& image) {
  const bool deep = image.type == Type::u16;
  if (image.channels == 1) return deep ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAY8;
  if (image.channels == 3) return deep ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24;
  return deep ? AV_PIX_FMT_RGBA64 : AV_PIX_FMT_RGBA;
}

bool is_jpeg_format(AVPixelFormat format) {
  return std::string_view(describe(format).name).starts_with("yuvj");
}

Frame blank_frame(const Pixels& pixels) {
  Frame frame(allocated(av_frame_alloc()));
  frame->format = pixels.format;
  frame->width = pixels.width;
  frame->height = pixels.height;
  check(av_frame_get_buffer(frame.get(), 0), "a frame cannot be made", Category::limit);
  return frame;
}

void lend(const Picture& picture, AVFrame& frame) {
  for (int plane = 0; plane < picture.format.planes(); ++plane) {
    frame.data[plane] = reinterpret_cast<std::uint8_t*>(picture.planes[plane]);
    frame.linesize[plane] = static_cast<int>(picture.pitches[plane]);
  }
}

void Scaler::convert(const AVFrame& in, const Pixels& from, const AVFrame& out, const Pixels& to) {
  if (!context_ || sides_ != std::array{from, to}) {
    sides_ = {from, to};
    context_.reset(sws_getContext(from.width, from.height, from.format, to.width, to.height,
                                  to.format, SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT,
                                  nullptr, nullptr, nullptr));
    if (!context_) {
      fail(Category::unsupported, "FFmpeg cannot convert ", describe(from.format).name, " to ",
           describe(to.format).name);
    }
    if (from.is_yuv()) matrix_of(from.matrix);  // swscale would take an unknown one for BT.601
    constexpr int kOne = 1 << 16;
    // RGB may pass through YUV on its way, and must then leave by the matrix that it came by.
    const AVColorSpace to_matrix = to.is_yuv() ? to.matrix : from.matrix;
    sws_setColorspaceDetails(context_.get(), sws_getCoefficients(from.matrix), from.full_range,
                             sws_getCoefficients(to_matrix), to.full_range, 0, kOne, kOne);
  }
  check(sws_scale(context_.get(), in.data, in.linesize, 0, from.height, out.data, out.linesize),
        "a frame cannot be converted");
}

}  // namespace pixfuse::video
