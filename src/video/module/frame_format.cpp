#include "video/module/frame_format.hpp"

#include <algorithm>

#include "video/bytes.hpp"
#include "video/module/pixels.hpp"

namespace pixfuse::video {
namespace {

/// For frames that come from RGB: BT.709's matrix and primaries, with sRGB's curve.
constexpr ColourTags kFromRgb{AVCOL_PRI_BT709, AVCOL_TRC_IEC61966_2_1, AVCOL_SPC_BT709};

bool needs_even_sides(AVCodecID codec, const Format& image) {
  return (codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC) &&
         (image.width % 2 != 0 || image.height % 2 != 0);
}

}  // namespace

bool states_own_colours(AVCodecID codec) {
  return is_among(avcodec_get_name(codec), "h264,hevc,vp9,av1");
}

bool can_take(const AVCodec& codec, AVPixelFormat format) {
  const std::span<const AVPixelFormat> offered = pixel_formats(codec);
  return offered.empty() ? format != AV_PIX_FMT_NONE : std::ranges::count(offered, format) > 0;
}

AVPixelFormat choose_pixels(const EncodeRequest& request, const AVCodec& codec,
                            std::vector<std::string>& notes) {
  const std::span<const AVPixelFormat> offered = pixel_formats(codec);
  const auto takes = [&](AVPixelFormat format) { return can_take(codec, format); };
  if (const std::optional<std::string> name = request.setting("pix_fmt")) {
    const AVPixelFormat format = av_get_pix_fmt(name->c_str());
    if (takes(format)) return format;
    std::string list;
    for (const AVPixelFormat one : offered) list += concat(' ', av_get_pix_fmt_name(one));
    fail(Category::argument, codec.name, " does not take pix_fmt=", *name, "; it takes", list);
  }

  const Format& image = request.image;
  const AVPixelFormat own = pixel_format_of(image);
  if (offered.empty()) return own;
  if ((avcodec_descriptor_get(codec.id)->props & AV_CODEC_PROP_LOSSY) != 0) {
    const bool deep = image.type == Type::u16 && takes(AV_PIX_FMT_YUV420P10);
    const AVPixelFormat whole = deep ? AV_PIX_FMT_YUV444P10 : AV_PIX_FMT_YUV444P;
    if (needs_even_sides(codec.id, image) && takes(whole)) {
      notes.push_back(concat("this codec's usual 4:2:0 needs even sides, so ", image.width, 'x',
                             image.height, " is stored as 4:4:4, which some players lack; ",
                             "crop or pad to even sides for those"));
      return whole;
    }
    if (image.alpha && takes(AV_PIX_FMT_YUVA420P)) return AV_PIX_FMT_YUVA420P;
    if (codec.id == AV_CODEC_ID_MJPEG) return AV_PIX_FMT_YUVJ420P;
    const std::string profile = request.setting("profile").value_or("4444");
    if (codec.id == AV_CODEC_ID_PRORES && !is_among(profile, "4444,4444xq,4,5,auto,-1")) {
      return AV_PIX_FMT_YUV422P10;
    }
    if (deep) return AV_PIX_FMT_YUV420P10;
    if (takes(AV_PIX_FMT_YUV420P)) return AV_PIX_FMT_YUV420P;
  }
  // The list ends in a marker, just beyond the span.
  return avcodec_find_best_pix_fmt_of_list(offered.data(), own, image.alpha ? 1 : 0, nullptr);
}

std::optional<AVPixelFormat> pixels_like(const Original& original, const AVCodec& codec) {
  auto format = static_cast<AVPixelFormat>(original.first_frame().format);
  if (format == AV_PIX_FMT_PAL8) return std::nullopt;  // a result has colours of its own
  // ProRes 4444 is decoded to 12 bits, but encoded from 10.
  if (codec.id == AV_CODEC_ID_PRORES && format == AV_PIX_FMT_YUV444P12) return AV_PIX_FMT_YUV444P10;
  if (codec.id == AV_CODEC_ID_PRORES && format == AV_PIX_FMT_YUVA444P12)
    return AV_PIX_FMT_YUVA444P10;
  if (can_take(codec, format)) return format;
  const Pixels own{format};
  for (const AVPixelFormat offered : pixel_formats(codec)) {
    const Pixels other{offered};
    if (av_get_pix_fmt_loss(offered, format, 1) == 0 &&
        av_get_pix_fmt_loss(format, offered, 1) == 0 && other.is_yuv() == own.is_yuv() &&
        other.bits() == own.bits()) {
      return offered;
    }
  }
  return std::nullopt;
}

bool has_room_for(const Format& image, AVPixelFormat format, AVCodecID codec) {
  const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(format);
  const Pixels pixels{format};
  const int colours = layout.nb_components < 3 && !pixels.has_alpha() ? 1 : 3;
  return std::min(image.channels, 3) <= colours && (!image.alpha || pixels.has_alpha()) &&
         (image.type == Type::u8 || pixels.bits() > 8) &&
         (layout.log2_chroma_w == 0 || !needs_even_sides(codec, image));
}

void set_colours(const EncodeRequest& request, AVCodecContext& codec) {
  ColourTags tags = request.traits.colours.value_or(kFromRgb);
  const bool can_say = states_own_colours(codec.codec_id) || request.extension == "mkv" ||
                       request.extension == "webm";
  if (!Pixels{codec.pix_fmt}.is_yuv()) {
    const bool gray = av_pix_fmt_desc_get(codec.pix_fmt)->nb_components < 3;
    tags.matrix = gray ? AVCOL_SPC_UNSPECIFIED : AVCOL_SPC_RGB;
    tags.full_range = true;
  } else if (codec.codec_id == AV_CODEC_ID_MJPEG || codec.codec_id == AV_CODEC_ID_VP8) {
    tags.matrix = AVCOL_SPC_BT470BG;  // they know no other
    tags.full_range = codec.codec_id == AV_CODEC_ID_MJPEG;
  } else if (!can_say && codec.codec_id != AV_CODEC_ID_PRORES) {
    // Readers then go by its size, so that is what it must be.
    tags.matrix = implied_matrix(codec.width, codec.height);
    tags.full_range = false;
  } else if (tags.matrix == AVCOL_SPC_UNSPECIFIED && implies_bt709(codec.width, codec.height)) {
    tags.matrix = AVCOL_SPC_BT470BG;  // which its source implied, being smaller
  }
  if (codec.codec_id == AV_CODEC_ID_PRORES) tags.full_range = false;
  codec.color_primaries = static_cast<AVColorPrimaries>(tags.primaries);
  codec.color_trc = static_cast<AVColorTransferCharacteristic>(tags.transfer);
  codec.colorspace = static_cast<AVColorSpace>(tags.matrix);
  codec.color_range =
      tags.full_range || is_jpeg_format(codec.pix_fmt) ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  codec.chroma_sample_location = static_cast<AVChromaLocation>(tags.chroma_site);
}

void copy_colours(const AVFrame& original, AVCodecContext& codec) {
  codec.color_primaries = original.color_primaries;
  codec.color_trc = original.color_trc;
  if (codec.pix_fmt != original.format && codec.codec_id != AV_CODEC_ID_PRORES) return;
  const bool holds = names_matrix(original.colorspace) ||
                     Pixels::of(original).matrix == implied_matrix(codec.width, codec.height);
  if (Pixels{codec.pix_fmt}.is_yuv() && holds) codec.colorspace = original.colorspace;
  if (!is_jpeg_format(codec.pix_fmt)) {
    codec.color_range = Pixels::of(original).full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  }
}

void set_field_order(const EncodeRequest& request, const Original* like, AVCodecContext& codec,
                     Remarks& remarks) {
  const Fields fields = request.traits.fields;
  const AVFieldOrder stated =
      like != nullptr ? like->video().codecpar->field_order : AV_FIELD_UNKNOWN;
  if (fields == Fields::progressive) {
    codec.field_order = stated;
    return;
  }
  if (fields == Fields::mixed) return remarks.lose(kMixedFields);

  const std::string_view name = avcodec_get_name(codec.codec_id);
  // Some originals say so only in their container.
  const bool codes_fields = like != nullptr
                                ? field_order_of(like->first_frame()) != AV_FIELD_PROGRESSIVE
                                : is_among(name, "h264,mpeg2video,mpeg4,prores,ffv1");
  const bool container_says = like != nullptr || request.extension == "mkv";
  if (is_among(name, "hevc,mjpeg") || request.setting("profile") == "baseline" ||
      (!codes_fields && !container_says)) {
    return remarks.lose(concat("its interlacing, which is not written for such ", name));
  }
  const int rows = 2 << av_pix_fmt_desc_get(codec.pix_fmt)->log2_chroma_h;
  if (codes_fields && name == "h264" && codec.height % rows != 0) {
    return remarks.lose(
        concat("its interlacing, for which H.264 needs a multiple of ", rows, " rows"));
  }
  const bool top_first = fields == Fields::top_first;
  if (stated == AV_FIELD_TB || stated == AV_FIELD_BT) {
    codec.field_order = top_first ? AV_FIELD_TB : AV_FIELD_BT;
  } else {
    codec.field_order = top_first ? AV_FIELD_TT : AV_FIELD_BB;
  }
  if (codes_fields) codec.flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
}

}  // namespace pixfuse::video
