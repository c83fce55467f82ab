#include "video/module/skipper.hpp"

#include <algorithm>
#include <utility>

namespace pixfuse::video {
namespace {

[[noreturn]] void fail_astray() {
  fail(Category::file, "its frames are not where its packets say");
}

}  // namespace

bool Skipper::skip_to(std::shared_ptr<PacketIndex> index, std::int64_t frame) {
  index_ = std::move(index);
  wanted_ = frame;
  const std::optional<PacketIndex::Entry> entry = index_->entry_for(frame);
  if (!entry || entry->packet <= packets_) return false;
  entry_ = entry;
  return true;
}

bool Skipper::read(AVPacket& packet) {
  while (read_next(packet)) {
    const std::int64_t number = packets_++;
    if (!index_) return true;
    if (const PacketIndex::Record* record = index_->record(number)) {
      if (record->position != packet.pos || record->size != packet.size) fail_astray();
      // A demuxer derives some of these from the packets before, which a seek hides from it.
      packet.pts = record->pts;
      packet.dts = record->dts;
      packet.duration = record->duration;
      packet.flags = record->flags;
    }
    if (!(entry_ && number < entry_->packet) && !index_->is_needless(number, wanted_)) return true;
  }
  return false;
}

bool Skipper::read_next(AVPacket& packet) {
  return (entry_ && seek(entry_->packet, packet)) || demuxer_.read_frame(packet, stream_);
}

bool Skipper::seek(std::int64_t target, AVPacket& packet) {
  if (target <= packets_ || std::exchange(sought_, target) == target) return false;
  const PacketIndex::Record& record = *index_->record(target);
  if (!demuxer_.seek(stream_, record.pts != AV_NOPTS_VALUE ? record.pts : record.dts)) return false;
  const std::optional<std::int64_t> number =
      demuxer_.read_frame(packet, stream_) ? index_->find(packet, target) : std::nullopt;
  if (!number) fail_astray();
  packets_ = *number;
  return true;
}

bool Skipper::is_listed(std::int64_t frame) const {
  while (frame >= index_->size() && index_->extend()) {
  }
  return frame < index_->size();
}

std::optional<std::int64_t> Skipper::count(const AVFrame& frame) {
  const std::int64_t due = frames_;
  const std::int64_t stamp = frame.best_effort_timestamp;
  if (entry_) {
    if (stamp < entry_->stamp) return std::nullopt;
    const bool is_intra =
        frame.pict_type == AV_PICTURE_TYPE_I || frame.pict_type == AV_PICTURE_TYPE_NONE;
    if (stamp != entry_->stamp || !is_intra) fail_astray();
    entry_.reset();
  }
  if (index_) {
    while (frames_ < wanted_ && index_->stamp(frames_) < stamp) ++frames_;
    if (is_listed(frames_) ? index_->stamp(frames_) != stamp : index_->is_complete()) fail_astray();
  }
  return frames_++ - due;
}

void Skipper::check_end() {
  if (index_ && is_listed(frames_)) fail_astray();
}

}  // namespace pixfuse::video
