#include "video/module/encoder_choice.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "video/bytes.hpp"
#include "video/module/compression.hpp"
#include "video/module/pixels.hpp"
#include "video/module/side_data.hpp"
#include "video/module/trial.hpp"

namespace pixfuse::video {
namespace {

/// For frames that come from RGB: BT.709's matrix and primaries, with sRGB's curve.
constexpr ColourTags kFromRgb{AVCOL_PRI_BT709, AVCOL_TRC_IEC61966_2_1, AVCOL_SPC_BT709};

/// The codecs whose own streams state their matrix and range.
constexpr std::array kTaggedCodecs{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_VP9,
                                   AV_CODEC_ID_AV1};
/// These default to 200 kbit/s at any size, which ruins a picture.
constexpr std::array kStarvedCodecs{AV_CODEC_ID_MPEG4, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MJPEG};

/// The settings by which a user chooses the quality.
constexpr std::string_view kQualitySettings =
    "crf,qp,b,global_quality,lossless,x264-params,x265-params";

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
      fail(Category::argument, '.', request.extension, " cannot hold ", *name,
           request.extension == "mkv" ? "" : "; use .mkv");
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

bool can_take(const AVCodec& codec, AVPixelFormat format) {
  const std::span<const AVPixelFormat> offered = pixel_formats(codec);
  return offered.empty() ? format != AV_PIX_FMT_NONE : std::ranges::count(offered, format) > 0;
}

bool needs_even_sides(AVCodecID codec, const Format& image) {
  return (codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC) &&
         (image.width % 2 != 0 || image.height % 2 != 0);
}

AVPixelFormat choose_pixels(const EncodeRequest& request, const AVCodec& codec,
                            std::vector<std::string>& notes) {
  const std::span<const AVPixelFormat> offered = pixel_formats(codec);
  const auto takes = [&](AVPixelFormat format) { return can_take(codec, format); };
  if (const std::optional<std::string> name = setting(request, "pix_fmt")) {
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
    const std::string profile = setting(request, "profile").value_or("4444");
    if (codec.id == AV_CODEC_ID_PRORES && !is_among(profile, "4444,4444xq,4,5,auto,-1")) {
      return AV_PIX_FMT_YUV422P10;
    }
    if (deep) return AV_PIX_FMT_YUV420P10;
    if (takes(AV_PIX_FMT_YUV420P)) return AV_PIX_FMT_YUV420P;
  }
  // The list ends in a marker, just beyond the span.
  return avcodec_find_best_pix_fmt_of_list(offered.data(), own, image.alpha ? 1 : 0, nullptr);
}

/// The encoder's pixel format that holds the same samples as the original's. Empty if it has none.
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

/// False if the pipeline has added colour, alpha or depth, or made a size that does not suit it.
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

/// Keeps the original's colour tags, where the pixel format is of its kind.
void copy_colours(const AVFrame& original, AVCodecContext& codec) {
  codec.color_primaries = original.color_primaries;
  codec.color_trc = original.color_trc;
  if (codec.pix_fmt != original.format && codec.codec_id != AV_CODEC_ID_PRORES) return;
  if (Pixels{codec.pix_fmt}.is_yuv()) codec.colorspace = original.colorspace;
  if (!is_jpeg_format(codec.pix_fmt)) {
    codec.color_range = Pixels::of(original).full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  }
}

/// Interlacing holds only while the rows are where they were.
void copy_field_order(const Original& original, AVCodecContext& codec, Remarks& remarks) {
  const AVFrame& frame = original.first_frame();
  const AVFieldOrder stated = original.video().codecpar->field_order;
  if (field_order_of(frame) == AV_FIELD_PROGRESSIVE && stated <= AV_FIELD_PROGRESSIVE) {
    codec.field_order = stated;
    return;
  }
  if (codec.height != frame.height || codec.codec_id == AV_CODEC_ID_HEVC ||
      codec.codec_id == AV_CODEC_ID_MJPEG) {
    return remarks.lose("its interlacing");
  }
  codec.field_order = stated > AV_FIELD_PROGRESSIVE ? stated : field_order_of(frame);
  if (field_order_of(frame) == AV_FIELD_PROGRESSIVE) return;  // only the container says so
  codec.flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
}

/// A recording's frames leave the encoder at once, with a key frame every two seconds.
void hold_nothing_back(AVCodecContext& codec, Dictionary& options) {
  const std::string_view name = codec.codec->name;
  codec.gop_size = std::clamp(static_cast<int>(2 * av_q2d(codec.framerate)), 1, 600);
  codec.thread_type = FF_THREAD_SLICE;
  if (name.starts_with("libx26")) options.set("tune", "zerolatency");
  if (name.starts_with("libvpx") || name == "libaom-av1") options.set("lag-in-frames", "0");
  if (name == "libaom-av1") options.set("usage", "realtime");
}

/// One way to encode a request's frames.
struct Choice {
  const AVCodec* kind;
  AVPixelFormat pixels;
  bool like_original = false;  ///< Whether it takes the original's profile and quality.
};

class Opener {
 public:
  Opener(const EncodeRequest& request, Original* original, const Muxer& muxer, Remarks& remarks)
      : request_(request), original_(original), muxer_(muxer), remarks_(remarks) {}

  /// Null, with a loss in the remarks, if the original's codec cannot be written.
  Codec open_like_original() {
    const AVCodecID own = original_->video().codecpar->codec_id;
    const bool chosen = setting(request_, "codec").has_value();
    const AVCodec* kind = chosen ? &choose_codec(request_, muxer_) : encoder_like(*original_);
    const std::string phrase = concat("its codec, ", avcodec_get_name(own));
    if (kind == nullptr || !muxer_.holds(kind->id)) {
      remarks_.lose(phrase + ", which cannot be written here");
      return nullptr;
    }
    const std::optional<AVPixelFormat> pixels = pixels_like(*original_, *kind);
    const auto format = static_cast<AVPixelFormat>(original_->first_frame().format);
    const bool is_free = !setting(request_, "pix_fmt");
    if (!pixels && is_free && !chosen) {
      remarks_.lose(concat("its pixel format, ", av_get_pix_fmt_name(format)));
    }
    const Pixels stored{format};
    if (stored.is_yuv() && stored.has_alpha() && !chosen && is_lossless(*original_)) {
      remarks_.lose(concat("the exact samples of ", av_get_pix_fmt_name(format)));
    }
    try {
      const bool keeps = pixels && is_free && has_room_for(request_.image, *pixels, kind->id);
      return open_tried(
          {kind, keeps ? *pixels : choose_pixels(request_, *kind, remarks_.notes), kind->id == own},
          !keeps && is_free);
    } catch (const Error& error) {
      if (error.category() == Category::argument) throw;  // the settings are at fault
      if (!chosen) remarks_.lose(concat(phrase, " (", error.what(), ')'));
      return nullptr;
    }
  }

  Codec open_as_asked() {
    const AVCodec& kind = choose_codec(request_, muxer_);
    return open_tried({&kind, choose_pixels(request_, kind, remarks_.notes)},
                      !setting(request_, "pix_fmt"));
  }

 private:
  /// Opens what is known, or shown by a trial, to read back rightly.
  Codec open_tried(Choice choice, bool may_change_pixels) {
    const bool is_usual = !choice.like_original && !setting(request_, "codec");
    const bool is_tagged = std::ranges::count(kTaggedCodecs, choice.kind->id) > 0;
    if (is_usual || is_tagged) return open(choice, true);
    std::vector candidates{choice.pixels};
    if (may_change_pixels) {
      if (request_.image.alpha) candidates.push_back(AV_PIX_FMT_BGRA);
      candidates.insert(candidates.end(), {AV_PIX_FMT_BGR24, AV_PIX_FMT_RGB24, AV_PIX_FMT_YUV444P,
                                           AV_PIX_FMT_YUV422P, AV_PIX_FMT_YUV420P});
    }
    for (const AVPixelFormat pixels : candidates) {
      choice.pixels = pixels;
      if (can_take(*choice.kind, pixels) &&
          survives_trial(*open(choice, false), request_.extension)) {
        return open(choice, true);
      }
    }
    fail(request_.settings.empty() ? Category::unsupported : Category::argument, choice.kind->name,
         " as ", av_get_pix_fmt_name(candidates[0]), " in .", request_.extension,
         " would not read back rightly; use another codec, pix_fmt or container");
  }

  Codec open(const Choice& choice, bool in_earnest) {
    const AVCodec& kind = *choice.kind;
    Codec codec(allocated(avcodec_alloc_context3(&kind)));
    codec->width = static_cast<int>(request_.image.width);
    codec->height = static_cast<int>(request_.image.height);
    codec->pix_fmt = choice.pixels;
    codec->time_base = choose_tick(request_, kind.id);
    codec->framerate = rational(request_.traits.rate);
    codec->sample_aspect_ratio = rational(request_.traits.pixel_aspect);
    codec->thread_count = request_.threads;
    set_colours(request_, *codec);
    muxer_.configure(*codec);

    Dictionary options;
    set_defaults(choice, in_earnest && request_.file != nullptr, *codec, options);
    for (const auto& [name, value] : request_.settings) {
      if (name == "codec" || name == "pix_fmt") continue;
      // The defaults in these lists stay, unless the same names follow.
      if (name.ends_with("-params")) {
        options.append(name, ':' + value);
      } else if (name == "tune" && kind.id == AV_CODEC_ID_H264 && value != "zerolatency") {
        options.append(name, ',' + value);
      } else {
        options.set(name, value);
      }
    }
    const bool asked = !request_.settings.empty();
    check(avcodec_open2(codec.get(), &kind, options.entries()),
          concat(kind.name, " cannot encode ", codec->width, 'x', codec->height,
                 asked ? " with these settings" : ""),
          asked ? Category::argument : Category::unsupported);
    for (const auto& [unused, value] : tags_of(*options.entries())) {
      if (!setting(request_, unused)) continue;  // a default that this version lacks
      fail(Category::argument, kind.name, " has no setting '", unused,
           "'; `ffmpeg -h encoder=", kind.name, "` lists them");
    }
    return codec;
  }

  void set_defaults(const Choice& choice, bool measure, AVCodecContext& codec,
                    Dictionary& options) {
    const std::string_view encoder = choice.kind->name;
    if (encoder == "libx265") options.set("x265-params", "log-level=error");
    if (request_.live && encoder.starts_with("libx26")) options.set("preset", "veryfast");
    if (request_.live && encoder.starts_with("libvpx")) {
      options.set("deadline", "realtime");
      options.set("cpu-used", "8");
    }
    if (request_.purpose == Purpose::recording) hold_nothing_back(codec, options);
    if (original_ != nullptr) state_side_data(*original_, codec, options);

    const bool has_quality = std::ranges::any_of(request_.settings, [](const auto& entry) {
      return is_among(entry.first, kQualitySettings);
    });
    if (choice.like_original) {
      copy_colours(original_->first_frame(), codec);
      copy_field_order(*original_, codec, remarks_);
      // Another pixel format may need another profile, and so may a lossless setting.
      if (choice.pixels == pixels_like(*original_, *choice.kind) &&
          setting(request_, "qp") != "0" && setting(request_, "crf") != "0") {
        match_profile(*original_, codec, options);
      }
    }
    if (choice.like_original && !has_quality) {
      match_quality(*original_, measure, codec, options);
    } else if (std::ranges::count(kStarvedCodecs, codec.codec_id) > 0 && !setting(request_, "b")) {
      codec.flags |= AV_CODEC_FLAG_QSCALE;
      codec.global_quality = 3 * FF_QP2LAMBDA;
    }
  }

  const EncodeRequest& request_;
  Original* original_;
  const Muxer& muxer_;
  Remarks& remarks_;
};

}  // namespace

Codec open_encoder(const EncodeRequest& request, Original* original, const Muxer& muxer,
                   Remarks& remarks) {
  Opener opener(request, original, muxer, remarks);
  Codec codec;
  if (request.purpose == Purpose::replacement && original != nullptr) {
    codec = opener.open_like_original();
  }
  const bool is_kept = codec != nullptr;
  if (!is_kept) codec = opener.open_as_asked();
  const int bits = Pixels{codec->pix_fmt}.bits();
  const bool as_deep =
      is_kept && codec->pix_fmt == pixels_like(*original, *codec->codec) && bits > 8;
  if (request.image.type == Type::u16 && bits < 16 && !as_deep) {
    remarks.notes.push_back(
        concat("u16 is stored with ", bits, " bits; .mkv with codec=ffv1 keeps all 16"));
  }
  return codec;
}

}  // namespace pixfuse::video
