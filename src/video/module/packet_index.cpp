#include "video/module/packet_index.hpp"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>

namespace pixfuse::video {

PacketIndex::PacketIndex(DecodeRequest request, StreamClock clock, std::int64_t first_stamp)
    : request_(std::move(request)), clock_(clock), first_stamp_(first_stamp) {
  request_.input.reset();
}

Timing PacketIndex::timing(std::int64_t frame) const {
  return {clock_.time(frames_[frame].stamp), clock_.duration(frames_[frame].duration)};
}

bool PacketIndex::extend() {
  constexpr int kPacketsAtOnce = 64;
  if (has_ended_) return false;
  try {
    has_ended_ = !demuxer_ && !open();
    for (int count = 0; count < kPacketsAtOnce && !has_ended_; ++count) has_ended_ = !read_packet();
  } catch (const Error&) {
    has_ended_ = true;  // the decoder meets the same damage, if it has to go so far
  }
  if (has_ended_) demuxer_.reset();
  return true;
}

bool PacketIndex::open() {
  DecodeRequest request = request_;
  request.input = request.reopen();
  const AVStream& stream = demuxer_.emplace(std::move(request)).video();
  parser_.emplace(stream);
  stream_ = stream.index;
  codec_ = stream.codecpar->codec_id;
  delay_ = stream.codecpar->video_delay;
  by_dts_ = std::string_view(demuxer_->container().iformat->name) == "avi";
  return !(by_dts_ && codec_ == AV_CODEC_ID_HEVC);
}

bool PacketIndex::read_packet() {
  if (!demuxer_->read_frame(*packet_, stream_)) {
    // By `dts`, the frames that the decoder holds at the end have no stamp.
    is_complete_ = list_pending() && !(by_dts_ && delay_ > 0);
    return false;
  }
  // Where recordings were joined, the second may start with frames that cannot be decoded.
  return !demuxer_->has_jumped() && add(*packet_, parser_->parse(*packet_));
}

bool PacketIndex::add(const AVPacket& packet, const PacketKind& kind) {
  records_.push_back({packet.pos, packet.pts, packet.dts, packet.duration, packet.size,
                      packet.flags, kind.is_disposable && !by_dts_});
  if (by_dts_) return kind.is_regular && add_by_dts(packet, kind);
  // A broadcast may start between key frames, and the decoder passes those packets over.
  const bool has_started = !frames_.empty() || packet.pts == first_stamp_;
  if (!has_started && demuxer_->is_broadcast() && packet.pts < first_stamp_) return true;
  const bool starts_at_key = kind.is_entry || (records_.front().flags & AV_PKT_FLAG_KEY) != 0;
  return kind.is_regular && (starts_at_key || !frames_.empty()) && add_by_pts(packet, kind);
}

bool PacketIndex::add_by_pts(const AVPacket& packet, const PacketKind& kind) {
  if (!kind.is_shown) return true;
  if (packet.pts == AV_NOPTS_VALUE) return false;
  // A clip that starts with an open group lacks what its first B-frames are predicted from.
  if (packet.pts < first_stamp_) return listed_ == 0;
  if (listed_ > 0 && packet.pts <= stamp(listed_ - 1)) return false;

  constexpr std::ptrdiff_t kDeepestReordering = 17;
  const auto recent = frames_.end() - std::min(std::ssize(frames_), kDeepestReordering);
  const auto overtaken = std::count_if(recent, frames_.end(),
                                       [&](const Shown& each) { return each.stamp > packet.pts; });
  // FFmpeg drops a frame of H.264 that is reordered further than it has expected.
  if (codec_ == AV_CODEC_ID_H264 && overtaken > delay_) return false;
  if (kind.is_entry) {
    if (overtaken > 0 || !list_pending()) return false;
    entries_.push_back({std::ssize(records_) - 1, packet.pts});
  }
  frames_.push_back({packet.pts, packet.duration});
  return true;
}

/// A frame gets the stamp of the packet that makes the decoder give it out.
bool PacketIndex::add_by_dts(const AVPacket& packet, const PacketKind& kind) {
  const std::int64_t number = std::ssize(records_) - 1;
  if (!kind.is_shown || packet.dts == AV_NOPTS_VALUE || (number == 0 && !kind.is_entry))
    return false;
  // A B-frame before the second reference frame lacks the first, and may be dropped.
  if (kind.is_mpeg_b && (delay_ == 0 || number == 1)) return false;
  if (kind.is_entry && !list_pending()) return false;
  if (held_entry_ && !kind.is_mpeg_b) --held_for_;
  if (!held_entry_ && kind.is_entry && (kind.is_idr || codec_ != AV_CODEC_ID_H264)) {
    held_entry_ = number;
    held_for_ = delay_;
  }
  if (held_entry_ && held_for_ == 0)
    entries_.push_back({*std::exchange(held_entry_, std::nullopt), packet.dts});
  if (number >= delay_) frames_.push_back({packet.dts, packet.duration});
  return true;
}

bool PacketIndex::list_pending() {
  if (frames_.empty()) return true;
  std::ranges::sort(frames_.begin() + listed_, frames_.end(), {}, &Shown::stamp);
  const auto from = frames_.begin() + std::max<std::int64_t>(listed_ - 1, 0);
  const bool rises = std::ranges::adjacent_find(from, frames_.end(), std::ranges::greater_equal(),
                                                &Shown::stamp) == frames_.end();
  if (!rises || frames_.front().stamp != first_stamp_) return false;
  listed_ = std::ssize(frames_);
  return true;
}

std::optional<PacketIndex::Entry> PacketIndex::entry_for(std::int64_t frame) const {
  const auto after = std::ranges::upper_bound(entries_, stamp(frame), {}, &Entry::stamp);
  return after == entries_.begin() ? std::nullopt : std::optional(*std::prev(after));
}

const PacketIndex::Record* PacketIndex::record(std::int64_t packet) const {
  return packet < std::ssize(records_) ? &records_[packet] : nullptr;
}

std::optional<std::int64_t> PacketIndex::find(const AVPacket& packet, std::int64_t last) const {
  for (std::int64_t number = last; number >= 0; --number) {
    const Record& each = records_[number];
    // An edit list may play the same bytes twice.
    const bool is_same_time =
        each.pts == packet.pts || (packet.dts != AV_NOPTS_VALUE && each.dts == packet.dts);
    if (each.position == packet.pos && each.size == packet.size && is_same_time) return number;
  }
  return std::nullopt;
}

bool PacketIndex::is_needless(std::int64_t packet, std::int64_t frame) const {
  const Record* known = record(packet);
  return known != nullptr && known->is_disposable && !parser_->has_layers() &&
         known->pts != AV_NOPTS_VALUE && known->pts < stamp(frame);
}

}  // namespace pixfuse::video
