#include "video/module/encoder_choice.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "video/module/pixels.hpp"

namespace pixfuse::video {
namespace {

/// For frames that come from RGB: BT.709's matrix and primaries, with sRGB's curve.
constexpr ColourTags kFromRgb{AVCOL_PRI_BT709, AVCOL_TRC_IEC61966_2_1, AVCOL_SPC_BT709};

/// The codecs whose own streams state their matrix and range.
constexpr std::array kTaggedCodecs{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_VP9,
                                   AV_CODEC_ID_AV1};
/// These default to 200 kbit/s at any size, which ruins a picture.
constexpr std::array kStarvedCodecs{AV_CODEC_ID_MPEG4, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MJPEG};

std::optional<std::string> setting(const EncodeRequest& request, std::string_view name) {
  std::optional<std::string> last;
  for (const auto& [key, value] : request.settings) {
    if (key == name) last = value;
  }
  return last;
}

const AVCodec& choose_codec(const EncodeRequest& request, const Muxer& muxer) {
  const AVCodec* codec = nullptr;
  if (const std::optional<std::string> name = setting(request, "codec")) {
    codec = avcodec_find_encoder_by_name(name->c_str());
    const AVCodecDescriptor* kind = avcodec_descriptor_get_by_name(name->c_str());
    if (codec == nullptr && kind != nullptr) codec = avcodec_find_encoder(kind->id);
    if (codec == nullptr || codec->type != AVMEDIA_TYPE_VIDEO) {
      fail(Category::argument, "this FFmpeg has no video encoder '", *name,
           "'; `ffmpeg -encoders` lists them");
    }
    if (!muxer.holds(codec->id)) {
      fail(Category::argument, '.', request.extension, " cannot hold ", *name, "; use .mkv");
    }
    return *codec;
  }
  // What plays most widely, or else what FFmpeg has without other libraries.
  if (request.extension != "webm" && request.extension != "avi") {
    codec = avcodec_find_encoder_by_name("libx264");
  }
  if (codec == nullptr) codec = avcodec_find_encoder(muxer.format().video_codec);
  if (codec == nullptr) {
    fail(Category::unsupported, "this FFmpeg has no encoder for .", request.extension,
         "; install one that has, or use .mkv with codec=ffv1");
  }
  return *codec;
}

AVPixelFormat choose_pixels(const EncodeRequest& request, const AVCodec& codec,
                            std::vector<std::string>& notes) {
  const std::span<const AVPixelFormat> offered = pixel_formats(codec);
  const auto takes = [&](AVPixelFormat format) { return std::ranges::count(offered, format) > 0; };
  if (const std::optional<std::string> name = setting(request, "pix_fmt")) {
    const AVPixelFormat format = av_get_pix_fmt(name->c_str());
    if (takes(format) || (offered.empty() && format != AV_PIX_FMT_NONE)) return format;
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
    const bool needs_even = codec.id == AV_CODEC_ID_H264 || codec.id == AV_CODEC_ID_HEVC;
    if (needs_even && (image.width % 2 != 0 || image.height % 2 != 0) && takes(whole)) {
      notes.push_back(concat("this codec's usual 4:2:0 needs even sides, so ", image.width, 'x',
                             image.height, " is stored as 4:4:4, which some players lack; ",
                             "crop or pad to even sides for those"));
      return whole;
    }
    if (image.alpha && takes(AV_PIX_FMT_YUVA420P)) return AV_PIX_FMT_YUVA420P;
    if (codec.id == AV_CODEC_ID_MJPEG) return AV_PIX_FMT_YUVJ420P;
    if (deep) return AV_PIX_FMT_YUV420P10;
    if (takes(AV_PIX_FMT_YUV420P)) return AV_PIX_FMT_YUV420P;
  }
  // The list ends in a marker, just beyond the span.
  return avcodec_find_best_pix_fmt_of_list(offered.data(), own, image.alpha ? 1 : 0, nullptr);
}

void set_colours(const EncodeRequest& request, AVCodecContext& codec) {
  ColourTags tags = request.traits.colours.value_or(kFromRgb);
  const bool can_say = std::ranges::count(kTaggedCodecs, codec.codec_id) > 0 ||
                       request.extension == "mkv" || request.extension == "webm";
  if (!Pixels{codec.pix_fmt}.is_yuv()) {
    const bool gray = av_pix_fmt_desc_get(codec.pix_fmt)->nb_components < 3;
    tags.matrix = gray ? AVCOL_SPC_UNSPECIFIED : AVCOL_SPC_RGB;
    tags.full_range = true;
  } else if (codec.codec_id == AV_CODEC_ID_MJPEG || codec.codec_id == AV_CODEC_ID_VP8 ||
             (!can_say && codec.codec_id != AV_CODEC_ID_PRORES)) {
    // Readers then take it for BT.601, so that is what it must be.
    tags.matrix = AVCOL_SPC_BT470BG;
    tags.full_range = codec.codec_id == AV_CODEC_ID_MJPEG;
  } else if (tags.matrix == AVCOL_SPC_RGB) {
    tags.matrix = AVCOL_SPC_UNSPECIFIED;
  }
  if (codec.codec_id == AV_CODEC_ID_PRORES) tags.full_range = false;
  codec.color_primaries = static_cast<AVColorPrimaries>(tags.primaries);
  codec.color_trc = static_cast<AVColorTransferCharacteristic>(tags.transfer);
  codec.colorspace = static_cast<AVColorSpace>(tags.matrix);
  codec.color_range =
      tags.full_range || is_jpeg_format(codec.pix_fmt) ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  codec.chroma_sample_location = static_cast<AVChromaLocation>(tags.chroma_site);
}

AVRational choose_tick(const EncodeRequest& request, AVCodecID codec) {
  const AVRational frame = av_inv_q(rational(request.traits.rate));
  if (request.extension == "avi" || codec == AV_CODEC_ID_MPEG2VIDEO) return frame;
  constexpr int kFinestOfMpeg4 = 65535;
  const AVRational tick = rational(request.traits.tick);
  return codec == AV_CODEC_ID_MPEG4 && tick.den > kFinestOfMpeg4 ? AVRational{1, 60000} : tick;
}

}  // namespace

Codec open_encoder(const EncodeRequest& request, const Muxer& muxer,
                   std::vector<std::string>& notes) {
  const AVCodec& kind = choose_codec(request, muxer);
  Codec codec(allocated(avcodec_alloc_context3(&kind)));
  codec->width = static_cast<int>(request.image.width);
  codec->height = static_cast<int>(request.image.height);
  codec->pix_fmt = choose_pixels(request, kind, notes);
  codec->time_base = choose_tick(request, kind.id);
  codec->framerate = rational(request.traits.rate);
  codec->sample_aspect_ratio = rational(request.traits.pixel_aspect);
  codec->thread_count = request.threads;
  set_colours(request, *codec);
  muxer.configure(*codec);
  if (std::ranges::count(kStarvedCodecs, kind.id) > 0 && !setting(request, "b")) {
    codec->flags |= AV_CODEC_FLAG_QSCALE;
    codec->global_quality = 3 * FF_QP2LAMBDA;
  }
  if (request.image.type == Type::u16 && Pixels{codec->pix_fmt}.bits() < 16) {
    notes.push_back(concat("u16 is stored with ", Pixels{codec->pix_fmt}.bits(),
                           " bits; .mkv with codec=ffv1 keeps all 16"));
  }

  Dictionary options;
  const std::string_view encoder = kind.name;
  if (encoder == "libx265") options.set("x265-params", "log-level=error");
  if (request.live && encoder.starts_with("libx26")) options.set("preset", "veryfast");
  if (request.live && encoder.starts_with("libvpx")) {
    options.set("deadline", "realtime");
    options.set("cpu-used", "8");
  }
  for (const auto& [name, value] : request.settings) {
    if (name != "codec" && name != "pix_fmt") options.set(name, value);
  }
  check(avcodec_open2(codec.get(), &kind, options.entries()),
        concat(kind.name, " cannot encode ", codec->width, 'x', codec->height,
               request.settings.empty() ? "" : " with these settings"),
        request.settings.empty() ? Category::unsupported : Category::argument);
  if (const auto* unused = av_dict_get(*options.entries(), "", nullptr, AV_DICT_IGNORE_SUFFIX)) {
    fail(Category::argument, kind.name, " has no setting '", unused->key,
         "'; `ffmpeg -h encoder=", kind.name, "` lists them");
  }
  return codec;
}

}  // namespace pixfuse::video
