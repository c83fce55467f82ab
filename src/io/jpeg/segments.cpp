#include "io/jpeg/segments.hpp"

#include "core/fail.hpp"
#include "io/big_endian.hpp"

namespace pixfuse::io {
namespace {

/// The first FF from `at` on that no zero follows, or else the place of the last byte. Coded data
/// has an FF and a zero every few hundred bytes, so whole chunks are looked at, which vectorises.
std::size_t find_flag(std::string_view bytes, std::size_t at) {
  constexpr std::size_t kChunk = 128;
  const auto is_flag = [data = bytes.data()](std::size_t i) {
    return static_cast<char>(static_cast<char>(data[i] == '\xFF') &
                             static_cast<char>(data[i + 1] != 0));
  };
  for (; at + kChunk < bytes.size(); at += kChunk) {
    char found = 0;
    for (std::size_t i = 0; i < kChunk; ++i) found = static_cast<char>(found | is_flag(at + i));
    if (found != 0) break;
  }
  while (at + 1 < bytes.size() && is_flag(at) == 0) ++at;
  return at;
}

}  // namespace

std::string segment_bytes(int code, std::string_view data) {
  return concat('\xFF', static_cast<char>(code), big_endian(data.size() + 2, 2), data);
}

int SegmentWalker::find_marker() {
  for (std::string_view part = file_.at(position_, 2); part.size() >= 2;
       part = file_.from(position_)) {
    const std::size_t last = part.size() - 1;
    for (std::size_t at = find_flag(part, 0); at < last; at = find_flag(part, at + 1)) {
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
