#include "video/module/compression.hpp"

extern "C" {
#include <libavcodec/bsf.h>
#include <libavutil/video_enc_params.h>
}

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <vector>

#include "video/bytes.hpp"
#include "video/module/pixels.hpp"

namespace pixfuse::video {
namespace {

/// How many of a clip's first frames tell its quantiser.
constexpr std::size_t kSampledFrames = 50;

/// The codecs whose quality is a quantiser scale from 1 to 31.
constexpr std::array kScaledCodecs{
    AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4,     AV_CODEC_ID_H263,
    AV_CODEC_ID_H263P,      AV_CODEC_ID_FLV1,       AV_CODEC_ID_MSMPEG4V2, AV_CODEC_ID_MSMPEG4V3,
    AV_CODEC_ID_WMV1,       AV_CODEC_ID_WMV2};

AVCodecID codec_of(const Original& original) { return original.video().codecpar->codec_id; }

/// x264 and x265 write their options into the stream, as in `rc=crf ... crf=23.0`.
std::optional<std::string> recorded_option(const Original& original, std::string_view name) {
  const std::string& bytes = original.first_bytes();
  const std::size_t start = bytes.find(" - options:");
  if (start == bytes.npos) return std::nullopt;
  const std::string options = concat(bytes.c_str() + start, ' ');
  for (const char after : {'=', ' '}) {
    const std::size_t found = options.find(concat(' ', name, after));
    if (found == options.npos) continue;
    const std::size_t end = found + 1 + name.size();
    return after == ' ' ? "" : options.substr(end + 1, options.find(' ', end) - end - 1);
  }
  return std::nullopt;
}

std::optional<double> median(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

/// Calls `take` for the clip's first packets of video, and then with null.
template <class Take>
void sample_packets(const Original& original, const Take& take) {
  Demuxer demuxer = original.demux();
  const Packet packet(allocated(av_packet_alloc()));
  for (std::size_t count = 0; count < kSampledFrames && demuxer.read_intact(*packet);) {
    if (packet->stream_index != original.video().index) continue;
    take(packet.get());
    ++count;
  }
  take(nullptr);
}

/// The usual quantiser of the first frames, from a decoder that reports it.
std::optional<double> decoded_quantiser(const Original& original) {
  const Codec decoder =
      open_decoder(original.video(), 1, false, AV_CODEC_EXPORT_DATA_VIDEO_ENC_PARAMS);
  const Frame frame(allocated(av_frame_alloc()));
  std::vector<double> means;
  sample_packets(original, [&](const AVPacket* packet) {
    avcodec_send_packet(decoder.get(), packet);
    while (avcodec_receive_frame(decoder.get(), frame.get()) >= 0) {
      const auto* side = av_frame_get_side_data(frame.get(), AV_FRAME_DATA_VIDEO_ENC_PARAMS);
      // B-frames are made coarser than the rest, as they will be again.
      if (side == nullptr || frame->pict_type == AV_PICTURE_TYPE_B) continue;
      auto* coding = reinterpret_cast<AVVideoEncParams*>(side->data);
      double sum = 0;
      for (unsigned block = 0; block < coding->nb_blocks; ++block)
        sum += av_video_enc_params_block(coding, block)->delta_qp;
      means.push_back(coding->qp + sum / std::max(coding->nb_blocks, 1U));
    }
  });
  return median(means);
}

/// The usual quantiser index of the first frames of AV1. No decoder reports it, but FFmpeg's
/// `trace_headers` filter logs every field of every header.
std::optional<double> av1_quantiser(const Original& original) {
  const AVBitStreamFilter* kind = av_bsf_get_by_name("trace_headers");
  AVBSFContext* context = nullptr;
  if (kind == nullptr || av_bsf_alloc(kind, &context) < 0) return std::nullopt;
  const Owned<AVBSFContext, av_bsf_free> filter(context);
  std::vector<double> indexes;
  const LogTap tap([&](const std::string& line) {
    if (contains(line, " base_q_idx ")) indexes.push_back(std::atoi(&line[line.rfind('=') + 1]));
  });
  if (avcodec_parameters_copy(context->par_in, original.video().codecpar) < 0 ||
      av_bsf_init(context) < 0) {
    return std::nullopt;
  }
  const Packet passed(allocated(av_packet_alloc()));
  sample_packets(original, [&](AVPacket* packet) {
    av_bsf_send_packet(context, packet);
    while (av_bsf_receive_packet(context, passed.get()) >= 0) av_packet_unref(passed.get());
  });
  return median(indexes);
}

void set_scale(AVCodecContext& encoder, double scale) {
  encoder.flags |= AV_CODEC_FLAG_QSCALE;
  encoder.qmin = 1;
  encoder.global_quality = static_cast<int>(std::clamp(scale, 1.0, 31.0)) * FF_QP2LAMBDA;
}

/// Gives the encoder the quantisation tables of the first frame. False if that has none of 8 bits.
bool copy_jpeg_tables(const Original& original, AVCodecContext& encoder) {
  constexpr std::size_t kEntries = 64;
  const std::string_view bytes = original.first_bytes();
  std::vector<std::string_view> tables;
  std::size_t at = std::min(bytes.find("\xFF\xD8"), bytes.size()) + 2;
  for (; number_at(bytes, at, 1) == 0xFF; at += 2 + number_at(bytes, at + 2, 2)) {
    if (number_at(bytes, at + 1, 1) != 0xDB) continue;
    std::string_view rest = bytes.substr(at, 2 + number_at(bytes, at + 2, 2));
    for (rest.remove_prefix(std::min<std::size_t>(4, rest.size()));
         rest.size() > kEntries && number_at(rest, 0, 1) < 4; rest.remove_prefix(kEntries + 1)) {
      tables.push_back(rest.substr(1, kEntries));
    }
  }
  if (tables.empty()) return false;
  const auto matrix_of = [](std::string_view table) {
    auto* matrix = static_cast<std::uint16_t*>(allocated(av_calloc(kEntries, 2)));
    // A table is stored in zigzag order: by antidiagonals, up and down in turn.
    for (int diagonal = 0, next = 0; diagonal < 15; ++diagonal) {
      for (int step = std::max(0, diagonal - 7); step <= std::min(diagonal, 7); ++step) {
        const int row = diagonal % 2 == 1 ? step : diagonal - step;
        matrix[8 * row + diagonal - row] = std::max<int>(number_at(table, next++, 1), 1);
      }
    }
    return matrix;
  };
  encoder.intra_matrix = matrix_of(tables.front());
  encoder.chroma_intra_matrix = matrix_of(tables.back());
  set_scale(encoder, 8);  // the encoder multiplies its tables by an eighth of this
  return true;
}

void make_lossless(const AVCodecContext& encoder, Dictionary& options) {
  const std::string_view name = encoder.codec->name;
  if (name.starts_with("libx264")) return options.set("qp", "0");
  if (name == "libx265") return options.append("x265-params", ":lossless=1");
  if (name == "libvpx-vp9") return options.set("lossless", "1");
  if (name == "libaom-av1") return options.set("aom-params", "lossless=1");
  if (name == "jpeg2000") return options.set("pred", "dwt53");
  const int properties = avcodec_descriptor_get(encoder.codec_id)->props;
  if ((properties & AV_CODEC_PROP_LOSSY) != 0 && name != "jpegls") {
    fail(Category::unsupported, name, " cannot encode without loss");
  }
}

/// Sets the constant quality that the original was made with. False if that cannot be told.
bool copy_quantiser(const Original& original, AVCodecContext& encoder, Dictionary& options) {
  const AVCodecID codec = encoder.codec_id;
  if (codec == AV_CODEC_ID_MJPEG) return copy_jpeg_tables(original, encoder);
  if (const std::optional<std::string> control = recorded_option(original, "rc")) {
    const char* name = control == "cqp" ? "qp" : "crf";
    const std::optional<std::string> value = recorded_option(original, name);
    if (value) options.set(name, *value);
    return value.has_value();
  }
  const std::string_view name = encoder.codec->name;
  if (name == "libvpx-vp9" || name == "libaom-av1") {
    const std::optional<double> index =
        codec == AV_CODEC_ID_AV1 ? av1_quantiser(original) : decoded_quantiser(original);
    if (!index) return false;
    options.set("crf", concat(std::clamp(static_cast<int>(*index) / 4, 1, 63)));  // of 255
    encoder.bit_rate = 0;
    return true;
  }
  if (std::ranges::count(kScaledCodecs, codec) == 0) return false;
  set_scale(encoder, decoded_quantiser(original).value_or(4) / 2);  // it is reported doubled
  return true;
}

}  // namespace

const AVCodec* encoder_like(const Original& original) {
  const AVCodecID codec = codec_of(original);
  const char* name = "";
  if (codec == AV_CODEC_ID_H264) {
    name = original.first_frame().format == AV_PIX_FMT_GBRP ? "libx264rgb" : "libx264";
  }
  if (codec == AV_CODEC_ID_AV1) name = "libaom-av1";
  if (codec == AV_CODEC_ID_PRORES) name = "prores_ks";
  const AVCodec* preferred = avcodec_find_encoder_by_name(name);
  return preferred != nullptr ? preferred : avcodec_find_encoder(codec);
}

bool is_lossless(const Original& original) {
  const AVCodecID codec = codec_of(original);
  if (codec == AV_CODEC_ID_AV1) return av1_quantiser(original) == 0;
  // libvpx, which reads alpha, does not say.
  if (codec == AV_CODEC_ID_VP9 && has_side_alpha(original.video()))
    return decoded_quantiser(original) == 0;
  if (codec == AV_CODEC_ID_H264) {
    if (recorded_option(original, "qp") == "0") return true;
    // Only the profiles with 4:4:4 in their name can be lossless, whatever the sampling.
    const char* profile = avcodec_profile_name(codec, original.video().codecpar->profile);
    if (profile != nullptr && contains(profile, "4:4:4") && decoded_quantiser(original) == 0)
      return true;
  }
  return original.says_lossless() || recorded_option(original, "lossless") == "" ||
         (avcodec_descriptor_get(codec)->props & AV_CODEC_PROP_LOSSY) == 0;
}

void match_profile(Original& original, AVCodecContext& encoder, Dictionary& options) {
  const AVCodecParameters& source = *original.video().codecpar;
  const std::string_view name = encoder.codec->name;
  if (original.survey().only_key_frames) encoder.gop_size = 1;
  if (name == "libx264") {
    // Above these two, x264 takes the lowest profile that has the pixel format.
    const char* profile = avcodec_profile_name(source.codec_id, source.profile);
    if (profile != nullptr && contains(profile, "Baseline")) options.set("profile", "baseline");
    if (profile != nullptr && contains(profile, "Main")) options.set("profile", "main");
  }
  if ((name == "prores_ks" || name == "dnxhd") && source.profile >= 0) {
    options.set("profile", concat(source.profile));
  }
  if (name.starts_with("libx26") && source.video_delay == 0) encoder.max_b_frames = 0;
  // The profile of MPEG-4 follows from whether it has B-frames.
  if ((name == "mpeg4" || name == "mpeg2video") && source.video_delay > 0) {
    encoder.max_b_frames = encoder.gop_size > 1 ? 2 : 0;
  }
  // Archives choose version 3, the only one with a header, for its checksums.
  if (name == "ffv1" && source.extradata_size > 0) encoder.level = 3;
  if (name == "libaom-av1") options.set("cpu-used", "6");  // its default takes seconds a frame
}

void match_quality(Original& original, bool measure, AVCodecContext& encoder, Dictionary& options) {
  if (is_lossless(original)) return make_lossless(encoder, options);
  if (encoder.codec_id == AV_CODEC_ID_PRORES) return;  // its profile is its quality
  if (measure && copy_quantiser(original, encoder, options)) return;
  // Otherwise each pixel gets as many bits as it had. Rate control starts by guessing, so it is
  // kept from going much coarser than the original did.
  if (measure && encoder.codec_id == AV_CODEC_ID_H264) {
    const std::optional<double> quantiser = decoded_quantiser(original);
    if (quantiser) encoder.qmax = static_cast<int>(*quantiser) + 2;
  }
  const AVFrame& frame = original.first_frame();
  const double growth = 1.0 * encoder.width * encoder.height / frame.width / frame.height;
  const double rate = original.survey().bits_per_frame * growth * av_q2d(encoder.framerate);
  encoder.bit_rate = std::llround(std::clamp(rate, 1e4, 2e9));
  encoder.bit_rate_tolerance = static_cast<int>(
      std::clamp(static_cast<double>(encoder.bit_rate) / av_q2d(encoder.framerate) * 5, 4e6, 2e9));
}

}  // namespace pixfuse::video
