#include "video/module/encoder_choice.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "video/bytes.hpp"
#include "video/module/compression.hpp"
#include "video/module/frame_format.hpp"
#include "video/module/pixels.hpp"
#include "video/module/side_data.hpp"
#include "video/module/trial.hpp"

namespace pixfuse::video {
namespace {

/// These default to 200 kbit/s at any size, which ruins a picture.
constexpr std::array kStarvedCodecs{AV_CODEC_ID_MPEG4, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MJPEG};

/// The settings by which a user chooses the quality.
constexpr std::string_view kQualitySettings =
    "crf,qp,b,global_quality,lossless,x264-params,x265-params";

bool sets_quality(const EncodeRequest& request) {
  return std::ranges::any_of(
      request.settings, [](const auto& entry) { return is_among(entry.first, kQualitySettings); });
}

/// Whether `codec`, which replaces the original, is lossless as that is, and in no coarser pixels
/// than the user has asked for.
bool is_as_exact(const AVCodecContext& codec, const Original& original,
                 const EncodeRequest& request) {
  const bool has_own_quality =
      codec.codec_id == original.video().codecpar->codec_id && !sets_quality(request);
  const bool is_lossy = (avcodec_descriptor_get(codec.codec_id)->props & AV_CODEC_PROP_LOSSY) != 0;
  const auto own = static_cast<AVPixelFormat>(original.first_frame().format);
  const bool is_coarser =
      request.setting("pix_fmt") && av_get_pix_fmt_loss(codec.pix_fmt, own, 0) != 0;
  return (has_own_quality || !is_lossy) && !is_coarser && is_lossless(original);
}

const AVCodec& choose_codec(const EncodeRequest& request, const Muxer& muxer) {
  const AVCodec* codec = nullptr;
  if (const std::optional<std::string> name = request.setting("codec")) {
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

AVRational choose_tick(const EncodeRequest& request, AVCodecID codec) {
  const AVRational frame = av_inv_q(rational(request.traits.rate));
  const bool has_fixed_rates = codec == AV_CODEC_ID_MPEG1VIDEO || codec == AV_CODEC_ID_MPEG2VIDEO;
  if (request.extension == "avi" || has_fixed_rates) return frame;
  constexpr int kFinestOfMpeg4 = 65535;
  const AVRational tick = rational(request.traits.tick);
  return codec == AV_CODEC_ID_MPEG4 && tick.den > kFinestOfMpeg4 ? AVRational{1, 60000} : tick;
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
    const bool chosen = request_.setting("codec").has_value();
    const AVCodec* kind = chosen ? &choose_codec(request_, muxer_) : encoder_like(*original_);
    const std::string phrase = concat("its codec, ", avcodec_get_name(own));
    if (kind == nullptr || !muxer_.holds(kind->id)) {
      remarks_.lose(phrase + ", which cannot be written here");
      return nullptr;
    }
    const std::optional<AVPixelFormat> pixels = pixels_like(*original_, *kind);
    const auto format = static_cast<AVPixelFormat>(original_->first_frame().format);
    const bool is_free = !request_.setting("pix_fmt");
    if (!pixels && is_free && !chosen) {
      remarks_.lose(concat("its pixel format, ", av_get_pix_fmt_name(format)));
    }
    const Pixels stored{format};
    // swscale rounds the first on its way to RGB, and dithers the second on its way back.
    const bool is_inexact =
        (stored.is_yuv() && stored.has_alpha()) || (stored.bits() > 1 && stored.bits() < 8);
    if (is_inexact && !chosen && is_lossless(*original_)) {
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
                      !request_.setting("pix_fmt"));
  }

 private:
  /// Opens what is known, or shown by a trial, to read back rightly.
  Codec open_tried(Choice choice, bool may_change_pixels) {
    const bool is_usual = !choice.like_original && !request_.setting("codec");
    if (is_usual || states_own_colours(choice.kind->id)) return open(choice, true);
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
      if (!request_.setting(unused)) continue;  // a default that this version lacks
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
    // VP8 cannot keep its hidden frames in step with those of the alpha.
    if (encoder == "libvpx" && choice.pixels == AV_PIX_FMT_YUVA420P)
      options.set("auto-alt-ref", "0");
    if (request_.purpose == Purpose::recording) hold_nothing_back(codec, options);
    if (original_ != nullptr) state_side_data(*original_, codec, options);

    set_field_order(request_, choice.like_original ? original_ : nullptr, codec, remarks_);
    if (choice.like_original) {
      copy_colours(original_->first_frame(), codec);
      // Another pixel format may need another profile, and so may a lossless setting.
      if (choice.pixels == pixels_like(*original_, *choice.kind) && request_.setting("qp") != "0" &&
          request_.setting("crf") != "0") {
        match_profile(*original_, codec, options);
      }
    }
    if (choice.like_original && !sets_quality(request_)) {
      match_quality(*original_, measure, codec, options);
    } else if (std::ranges::count(kStarvedCodecs, codec.codec_id) > 0 && !request_.setting("b")) {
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
  remarks.replaces_losslessly = is_kept && is_as_exact(*codec, *original, request);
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
