#include "video/module/side_data.hpp"

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include <algorithm>
#include <array>
#include <cmath>

#include "video/bytes.hpp"

namespace pixfuse::video {
namespace {

/// How the UUIDs start with which x264, x265, Apple's encoders and FFmpeg's hardware encoders sign
/// a stream. A camera's own messages, such as AVCHD's date and place, have others.
constexpr std::array<std::uint64_t, 5> kEncoderSignatures{0xDC45E9BD, 0x2CA2DE09, 0x47564ADC,
                                                          0xB9EDB930, 0x59948B28};

/// Null if neither the first frame nor the container has it.
template <class Data>
const Data* hdr_data(const Original& original, AVFrameSideDataType in_frame,
                     AVPacketSideDataType in_container) {
  if (const AVFrameSideData* side = av_frame_get_side_data(&original.first_frame(), in_frame)) {
    return reinterpret_cast<const Data*>(side->data);
  }
  return reinterpret_cast<const Data*>(side_data_of(original.video(), in_container).data());
}

const AVMasteringDisplayMetadata* mastering_display(const Original& original) {
  return hdr_data<AVMasteringDisplayMetadata>(original, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA,
                                              AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
}

const AVContentLightMetadata* light_level(const Original& original) {
  return hdr_data<AVContentLightMetadata>(original, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL,
                                          AV_PKT_DATA_CONTENT_LIGHT_LEVEL);
}

/// In the notation of x264 and x265, whose units are those of SMPTE ST 2086.
std::string notation_of(const AVMasteringDisplayMetadata& display) {
  const auto pair = [](AVRational first, AVRational second, double units) {
    return concat('(', std::llround(av_q2d(first) * units), ',',
                  std::llround(av_q2d(second) * units), ')');
  };
  const auto point = [&](const AVRational* xy) { return pair(xy[0], xy[1], 50000); };
  return concat('G', point(display.display_primaries[1]), 'B', point(display.display_primaries[2]),
                'R', point(display.display_primaries[0]), "WP", point(display.white_point), 'L',
                pair(display.max_luminance, display.min_luminance, 10000));
}

bool states_hdr(const AVCodecContext& encoder) {
  return std::string_view(encoder.codec->name).starts_with("libx26");
}

/// `name` is FFmpeg's own for a kind of side data.
std::string phrase_for(const char* name) {
  const std::string text = name != nullptr ? name : "unknown";
  if (contains(text, "DOVI") || contains(text, "Dolby")) return "Dolby Vision";
  if (contains(text, "Closed Captions")) return "closed captions";
  return "the side data " + quoted_name(text);
}

}  // namespace

void audit_frame(const AVFrame& frame, const AVStream& stream, Remarks& remarks) {
  if (av_dict_count(frame.metadata) > (tag_of(frame.metadata, "timecode") ? 1 : 0)) {
    remarks.lose("the tags in its frames");
  }
  const auto in_container = [&](AVPacketSideDataType type) {
    return !side_data_of(stream, type).empty();
  };
  for (const AVFrameSideData* side : std::span(frame.side_data, frame.nb_side_data)) {
    switch (side->type) {
      case AV_FRAME_DATA_MASTERING_DISPLAY_METADATA:
      case AV_FRAME_DATA_CONTENT_LIGHT_LEVEL:
      case AV_FRAME_DATA_GOP_TIMECODE:
      case AV_FRAME_DATA_PANSCAN: continue;  // every frame of MPEG-2 has one
      case AV_FRAME_DATA_DISPLAYMATRIX:
        if (in_container(AV_PKT_DATA_DISPLAYMATRIX)) continue;
        break;
      case AV_FRAME_DATA_ICC_PROFILE:
        if (in_container(AV_PKT_DATA_ICC_PROFILE)) continue;
        break;
      case AV_FRAME_DATA_SEI_UNREGISTERED:
        if (std::ranges::count(kEncoderSignatures,
                               number_at(text_of(side->data, side->size), 0, 4)) == 0) {
          remarks.lose("the maker's data in its frames");
        }
        continue;
      default: break;
    }
    remarks.lose(phrase_for(av_frame_side_data_name(side->type)));
  }
}

void state_side_data(const Original& original, const AVCodecContext& encoder, Dictionary& options) {
  const std::optional<std::string> timecode = tag_of(original.first_frame().metadata, "timecode");
  if (encoder.codec_id == AV_CODEC_ID_MPEG2VIDEO && timecode.value_or("") > "00:00:00:00") {
    options.set("gop_timecode", *timecode);
  }
  if (!states_hdr(encoder)) return;
  const bool hevc = encoder.codec_id == AV_CODEC_ID_HEVC;
  const char* list = hevc ? "x265-params" : "x264-params";
  const AVMasteringDisplayMetadata* display = mastering_display(original);
  if (display != nullptr && display->has_primaries != 0 && display->has_luminance != 0) {
    options.append(
        list, concat(hevc ? ":master-display=" : ":mastering-display=", notation_of(*display)));
  }
  if (const AVContentLightMetadata* light = light_level(original)) {
    options.append(list, concat(hevc ? ":max-cll=" : ":cll=", light->MaxCLL, ',', light->MaxFALL));
  }
}

void copy_side_data(const Original& original, const AVCodecContext& encoder, Muxer& muxer,
                    AVStream& to, Remarks& remarks) {
  const auto copy_hdr = [&](const auto* data, AVPacketSideDataType type) {
    if (data == nullptr) return;
    set_side_data(to, type, {reinterpret_cast<const char*>(data), sizeof *data});
    if (!muxer.is_iso() && !muxer.is_matroska() && !states_hdr(encoder)) {
      remarks.lose("its HDR mastering data");
    }
  };
  copy_hdr(mastering_display(original), AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
  copy_hdr(light_level(original), AV_PKT_DATA_CONTENT_LIGHT_LEVEL);

  for (const AVPacketSideData& side : side_data_of(original.video())) {
    switch (side.type) {
      case AV_PKT_DATA_MASTERING_DISPLAY_METADATA:
      case AV_PKT_DATA_CONTENT_LIGHT_LEVEL:
      case AV_PKT_DATA_DISPLAYMATRIX:   // the frames are turned, or the traits pass it on
      case AV_PKT_DATA_CPB_PROPERTIES:  // of the old packets
        continue;
      case AV_PKT_DATA_ICC_PROFILE:
        if (!muxer.is_iso()) break;
        set_side_data(to, side.type, text_of(side.data, side.size));
        muxer.options().append("movflags", "+prefer_icc+write_colr");
        continue;
      default: break;
    }
    remarks.lose(phrase_for(av_packet_side_data_name(side.type)));
  }
  audit_frame(original.first_frame(), original.video(), remarks);
}

}  // namespace pixfuse::video
