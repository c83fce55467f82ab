#include "video/module/original.hpp"

#include <algorithm>
#include <utility>

#include "video/bytes.hpp"

namespace pixfuse::video {
namespace {

std::string extension_that_writes(const AVFormatContext& container, Input& file) {
  const std::string_view name = container.iformat->name;
  if (name.starts_with("mov,")) {
    return tag_of(container.metadata, "major_brand").value_or("qt  ") == "qt  " ? "mov" : "mp4";
  }
  if (name.starts_with("matroska")) return contains(bytes_at(file, 0, 64), "webm") ? "webm" : "mkv";
  if (name == "mpegts") return "ts";
  return name == "avi" ? "avi" : "";
}

}  // namespace

Original::Original(std::function<std::shared_ptr<Input>()> open, std::string hint)
    : open_(std::move(open)),
      hint_(std::move(hint)),
      demuxer_(demux()),
      video_(demuxer_.video()),
      extension_(extension_that_writes(demuxer_.container(), *open_())) {
  decode_first_frame();
}

void Original::decode_first_frame() {
  constexpr std::size_t kHeaderBytes = 1 << 13;
  const AVCodecParameters& codec = *video_.codecpar;
  first_bytes_ = text_of(codec.extradata, codec.extradata_size);
  const Codec decoder = open_decoder(video_, 1, false);
  const Packet packet(allocated(av_packet_alloc()));
  for (bool more = true; avcodec_receive_frame(decoder.get(), first_frame_.get()) < 0;) {
    if (!more) fail(Category::file, "it has no frames");
    more = demuxer_.read_intact(*packet);
    if (more && packet->stream_index != video_.index) continue;
    if (first_bytes_.size() < kHeaderBytes) {
      first_bytes_ += text_of(packet->data, packet->size).substr(0, kHeaderBytes);
    }
    avcodec_send_packet(decoder.get(), more ? packet.get() : nullptr);
  }
  says_lossless_ = (decoder->properties & FF_CODEC_PROPERTY_LOSSLESS) != 0;
}

bool Original::states_location(const AVStream& track, const Inspector& inspector) const {
  Demuxer demuxer = demux();
  for (const Packet packet(allocated(av_packet_alloc())); demuxer.read_intact(*packet);) {
    if (packet->stream_index != track.index) continue;
    if (inspector.states_location(text_of(packet->data, packet->size))) return true;
  }
  return false;
}

const Original::Survey& Original::survey() {
  if (survey_) return *survey_;
  Survey& survey = survey_.emplace();
  Demuxer demuxer = demux();
  double frames = 0;
  double bytes = 0;
  for (const Packet packet(allocated(av_packet_alloc())); demuxer.read_intact(*packet);) {
    if (packet->stream_index != video_.index) continue;
    ++frames;
    bytes += packet->size;
    survey.only_key_frames &= (packet->flags & AV_PKT_FLAG_KEY) != 0;
    survey.has_block_additions |=
        av_packet_get_side_data(packet.get(), AV_PKT_DATA_MATROSKA_BLOCKADDITIONAL, nullptr) !=
        nullptr;
  }
  survey.only_key_frames &= frames > 1;
  survey.bits_per_frame = 8 * bytes / std::max(frames, 1.0);
  return survey;
}

}  // namespace pixfuse::video
