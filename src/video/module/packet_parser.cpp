#include "video/module/packet_parser.hpp"

#include <algorithm>
#include <array>

#include "video/bytes.hpp"

namespace pixfuse::video {
namespace {

constexpr std::string_view kStartCode{"\0\0\1", 3};

/// Takes the first unit off `bytes`.
std::string_view next_unit(std::string_view& bytes, std::size_t length_bytes) {
  std::size_t start = length_bytes;
  std::size_t size = number_at(bytes, 0, length_bytes);
  if (length_bytes == 0) {
    start = std::min(bytes.find(kStartCode), bytes.size()) + kStartCode.size();
    size = std::min(bytes.find(kStartCode, start), bytes.size() + start) - start;
  }
  bytes.remove_prefix(std::min(start, bytes.size()));
  const std::string_view unit = bytes.substr(0, size);
  bytes.remove_prefix(unit.size());
  return unit;
}

/// Zeros may pad a unit, or belong to the next start code.
std::string_view unpadded(std::string_view unit) {
  return unit.substr(0, unit.find_last_not_of('\0') + 1);
}

/// By the uncompressed header: VP9's specification, 6.2 and annex B.
bool shows_vp9_frame(std::string_view bytes) {
  const bool is_superframe = number_at(bytes, bytes.size() - 1, 1) >> 5 == 6;
  const std::uint64_t first = number_at(bytes, 0, 1);
  const int reserved = (first & 0x30) == 0x30 ? 1 : 0;  // a bit that only profile 3 has
  constexpr unsigned kShowExistingOrShowFrame = 0x0A;
  return is_superframe || ((first << reserved) & kShowExistingOrShowFrame) != 0;
}

bool changes_decoder(const AVPacket& packet) {
  const std::array types{AV_PKT_DATA_NEW_EXTRADATA, AV_PKT_DATA_PALETTE, AV_PKT_DATA_PARAM_CHANGE};
  return std::ranges::any_of(types, [&](AVPacketSideDataType type) {
    return av_packet_get_side_data(&packet, type, nullptr) != nullptr;
  });
}

bool has_units(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_MPEG4 ||
         codec == AV_CODEC_ID_MPEG2VIDEO || codec == AV_CODEC_ID_MPEG1VIDEO;
}

}  // namespace

bool PacketParser::knows(AVCodecID codec) {
  const AVCodecDescriptor* descriptor = avcodec_descriptor_get(codec);
  return has_units(codec) || codec == AV_CODEC_ID_VP8 || codec == AV_CODEC_ID_VP9 ||
         codec == AV_CODEC_ID_AV1 || codec == AV_CODEC_ID_FFV1 ||
         (descriptor != nullptr && (descriptor->props & AV_CODEC_PROP_INTRA_ONLY) != 0);
}

PacketParser::PacketParser(const AVStream& stream) : codec_(stream.codecpar->codec_id) {
  // ISO/IEC 14496-15 states the size of the lengths, in a record that starts with its version.
  const std::string_view record =
      text_of(stream.codecpar->extradata, stream.codecpar->extradata_size);
  if ((codec_ == AV_CODEC_ID_H264 || codec_ == AV_CODEC_ID_HEVC) && number_at(record, 0, 3) > 1)
    length_bytes_ = number_at(record, codec_ == AV_CODEC_ID_H264 ? 4 : 21, 1) % 4 + 1;
  if (codec_ != AV_CODEC_ID_H264) return;
  context_.reset(allocated(avcodec_alloc_context3(nullptr)));
  check(avcodec_parameters_to_context(context_.get(), stream.codecpar), "it cannot be parsed");
  parser_.reset(av_parser_init(codec_));
  if (parser_) parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
}

PacketKind PacketParser::parse(const AVPacket& packet) {
  const std::string_view bytes = text_of(packet.data, packet.size);
  PacketKind kind{.is_regular = !(has_entry_ && changes_decoder(packet)),
                  .is_entry = (packet.flags & AV_PKT_FLAG_KEY) != 0};
  if (has_units(codec_)) take_units(bytes, kind);
  if (codec_ == AV_CODEC_ID_H264) check_h264_picture(packet, kind);
  if (codec_ == AV_CODEC_ID_VP8) kind.is_shown = (bytes[0] & 0x10) != 0;  // RFC 6386, 9.1
  if (codec_ == AV_CODEC_ID_VP9) kind.is_shown = shows_vp9_frame(bytes);
  if ((packet.flags & AV_PKT_FLAG_DISCARD) != 0) kind.is_shown = false;  // by an edit list
  has_entry_ |= kind.is_entry;
  return kind;
}

void PacketParser::take_units(std::string_view bytes, PacketKind& kind) {
  Headers headers;
  kind.is_disposable = true;
  while (!bytes.empty()) {
    const std::string_view unit = next_unit(bytes, length_bytes_);
    if (!unit.empty()) take_unit(unit, headers, kind);
  }
  // Xvid packs a B-frame with the frame before it.
  if (headers.slices == 0 || (codec_ == AV_CODEC_ID_MPEG4 && headers.slices > 1))
    kind.is_regular = false;
  if (!headers.sequence.empty()) {
    if (!has_entry_) sequence_ = headers.sequence;
    if (headers.sequence != sequence_) kind.is_regular = false;
  }
  if (headers.has_picture_set || !headers.sequence.empty()) kind.is_disposable = false;
  // A decoder that has skipped picture parameter sets needs new ones.
  has_picture_sets_ |= has_entry_ && headers.has_picture_set;
  if (has_picture_sets_ && !headers.has_picture_set) kind.is_entry = false;
}

void PacketParser::take_unit(std::string_view unit, Headers& headers, PacketKind& kind) {
  if (codec_ == AV_CODEC_ID_HEVC) return take_hevc(unit, headers, kind);
  const std::uint64_t first = number_at(unit, 0, 1);
  const std::uint64_t type = codec_ == AV_CODEC_ID_H264 ? first % 32 : first;
  bool is_slice = false;
  bool is_sequence = false;
  if (codec_ == AV_CODEC_ID_H264) {  // H.264, table 7-1
    is_slice = type >= 1 && type <= 5;
    is_sequence = type == 7;
    headers.has_picture_set |= type == 8;
    kind.is_idr |= type == 5;
  } else if (codec_ == AV_CODEC_ID_MPEG4) {  // ISO/IEC 14496-2, table 6-3
    is_slice = type == 0xB6;
    is_sequence = type >> 4 == 2;
    kind.is_mpeg_b |= is_slice && number_at(unit, 1, 1) >> 6 == 2;
    // One that is not coded ends after its time, and gives no frame.
    constexpr std::size_t kLongestUncoded = 5;
    if (is_slice && unpadded(unit).size() <= kLongestUncoded) kind.is_regular = false;
  } else {  // H.262, table 6-1
    is_slice = type == 0;
    is_sequence = type == 0xB3;
    kind.is_mpeg_b |= is_slice && (number_at(unit, 2, 1) >> 3) % 8 == 3;
  }
  if (is_sequence) headers.sequence += unpadded(unit);
  if (!is_slice) return;
  ++headers.slices;
  kind.is_disposable &= codec_ == AV_CODEC_ID_H264 ? first >> 5 == 0 : kind.is_mpeg_b;
}

/// The types are those of H.265, table 7-1.
void PacketParser::take_hevc(std::string_view unit, Headers& headers, PacketKind& kind) {
  const std::uint64_t type = (number_at(unit, 0, 1) >> 1) % 64;
  if (type == 33) headers.sequence += unpadded(unit);
  headers.has_picture_set |= type == 34;
  // Frames are dropped at a sequence's end, at a broken link, and where a key frame asks for that.
  const bool drops_earlier = type >= 16 && type <= 20 && (number_at(unit, 2, 1) & 0x40) != 0;
  if (type == 36 || type == 37 || (has_entry_ && (drops_earlier || (type >= 16 && type <= 18))))
    kind.is_regular = false;
  if (type >= 32) return;
  ++headers.slices;
  has_layers_ |= number_at(unit, 1, 1) != 1;
  kind.is_disposable &= type < 16 && type % 2 == 0;
  kind.is_entry &= type >= 16;
}

/// Its slice headers cannot be read without its parameter sets, which FFmpeg's parser keeps.
void PacketParser::check_h264_picture(const AVPacket& packet, PacketKind& kind) {
  if (!parser_) {
    kind.is_regular = false;
    return;
  }
  std::uint8_t* data = nullptr;
  int size = 0;
  av_parser_parse2(parser_.get(), context_.get(), &data, &size, packet.data, packet.size,
                   AV_NOPTS_VALUE, AV_NOPTS_VALUE, -1);
  if (parser_->picture_structure != AV_PICTURE_STRUCTURE_FRAME) kind.is_regular = false;
  // With intra refresh, a P-frame is marked as a key frame, and the picture heals only later.
  kind.is_entry &= parser_->key_frame == 1 && parser_->pict_type == AV_PICTURE_TYPE_I;
}

}  // namespace pixfuse::video
