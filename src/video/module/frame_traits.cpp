#include "video/module/frame_traits.hpp"

#include <algorithm>
#include <cstring>

#include "video/module/pixels.hpp"

namespace pixfuse::video {
namespace {

bool has_fourth_bytes(std::string_view pixels) {
  // Two pixels at a time, and with no branch, since every frame of such a clip is searched.
  std::uint64_t bits = 0;
  for (std::uint64_t pair = 0; pixels.size() >= sizeof pair; pixels.remove_prefix(sizeof pair)) {
    std::memcpy(&pair, pixels.data(), sizeof pair);
    bits |= pair;
  }
  return (bits & 0xFF00'0000'FF00'0000) != 0 || (pixels.size() >= 4 && pixels[3] != 0);
}

}  // namespace

std::optional<ColourTags> colours_of(const AVFrame& frame) {
  const Pixels pixels = Pixels::of(frame);
  ColourTags tags{frame.color_primaries, frame.color_trc};
  if (pixels.is_yuv()) {
    // What HD implies must be stated, since a result may be smaller.
    if (names_matrix(frame.colorspace) || pixels.matrix == AVCOL_SPC_BT709)
      tags.matrix = pixels.matrix;
    tags.full_range = pixels.full_range;
    tags.chroma_site = frame.chroma_location;
    return tags;
  }
  if (tags.primaries == AVCOL_PRI_UNSPECIFIED && tags.transfer == AVCOL_TRC_UNSPECIFIED)
    return std::nullopt;
  tags.matrix = tags.primaries == AVCOL_PRI_BT2020 ? AVCOL_SPC_BT2020_NCL : AVCOL_SPC_BT709;
  return tags;
}

Fields fields_of(const AVFrame& frame, const AVStream& stream) {
  const AVFieldOrder own = field_order_of(frame);
  const AVFieldOrder order = own != AV_FIELD_PROGRESSIVE ? own : stream.codecpar->field_order;
  if (order <= AV_FIELD_PROGRESSIVE) return Fields::progressive;
  return is_top_first(order) ? Fields::top_first : Fields::bottom_first;
}

bool has_interlaced_chroma(const AVFrame& frame, const AVStream& stream) {
  // Film on a DVD has progressive frames in an interlaced stream, and MPEG-2 says so of each.
  if (stream.codecpar->codec_id == AV_CODEC_ID_MPEG2VIDEO)
    return field_order_of(frame) != AV_FIELD_PROGRESSIVE;
  return fields_of(frame, stream) != Fields::progressive;
}

bool uses_fourth_byte(const AVFrame& frame) {
  for (std::ptrdiff_t y = 0; y < frame.height; ++y) {
    if (has_fourth_bytes(
            text_of(frame.data[0] + y * frame.linesize[0], std::size_t{4} * frame.width)))
      return true;
  }
  return false;
}

bool pads_fourth_byte(const Demuxer& demuxer, const AVFrame& first) {
  AVStream& stream = demuxer.video();
  if (std::string_view(demuxer.container().iformat->name) != "avi" ||
      stream.codecpar->codec_id != AV_CODEC_ID_RAWVIDEO || first.format != AV_PIX_FMT_BGRA) {
    return false;
  }
  if (uses_fourth_byte(first)) return false;
  // A title may start out wholly transparent.
  constexpr int kSampledFrames = 16;
  constexpr int kChunkHeader = 8;
  const int frames = avformat_index_get_entries_count(&stream);
  const std::int64_t frame_bytes = std::int64_t{4} * first.width * first.height;
  for (int index = frames - 1; index > 0; index -= frames / kSampledFrames + 1) {
    const AVIndexEntry& entry = *avformat_index_get_entry(&stream, index);
    const std::int64_t count = std::min<std::int64_t>(entry.size, frame_bytes);
    if (has_fourth_bytes(demuxer.peek(entry.pos + kChunkHeader, count))) return false;
  }
  return true;
}

}  // namespace pixfuse::video
