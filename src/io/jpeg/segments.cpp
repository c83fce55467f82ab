#include "io/jpeg/segments.hpp"

#include "core/fail.hpp"
#include "io/big_endian.hpp"

namespace pixfuse::io {

std::string segment_bytes(int code, std::string_view data) {
  return concat('\xFF', static_cast<char>(code), big_endian(data.size() + 2, 2), data);
}

int SegmentWalker::find_marker() {
  for (std::string_view part = file_.at(position_, 2); part.size() >= 2;
       part = file_.from(position_)) {
    const std::size_t last = part.size() - 1;
    for (std::size_t at = part.find('\xFF'); at < last; at = part.find('\xFF', at + 1)) {
      const int code = static_cast<unsigned char>(part[at + 1]);
      if (marker::has_data(code) || code == marker::kStartOfImage || code == marker::kEndOfImage) {
        position_ += static_cast<std::int64_t>(at);
        return code;
      }
    }
    position_ += static_cast<std::int64_t>(last);
  }
  position_ = file_.size();
  return 0;
}

std::optional<Segment> SegmentWalker::next() {
  if (ended_) return std::nullopt;
  const int code = find_marker();
  if (!marker::has_data(code)) {
    if (code == marker::kEndOfImage) position_ += 2;
    ended_ = true;
    return std::nullopt;
  }
  const std::int64_t length = std::max(big_endian_at(file_.at(position_ + 2, 2), 0, 2), 2U);
  const Segment segment{code, position_, std::min(position_ + 2 + length, file_.size())};
  position_ = segment.end;
  return segment;
}

std::int64_t SegmentWalker::finish() {
  while (next()) continue;
  return position_;
}

std::string coding_segments(Window& file, std::int64_t start) {
  std::string bytes;
  SegmentWalker walker(file, start + 2);
  while (const std::optional<Segment> segment = walker.next()) {
    if (!marker::is_metadata(segment->marker))
      bytes += segment_bytes(segment->marker, segment->data(file));
    if (segment->marker == marker::kScan) break;
  }
  return bytes;
}

}  // namespace pixfuse::io
