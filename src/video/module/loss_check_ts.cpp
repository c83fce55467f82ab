// Each packet of an MPEG transport stream carries its track's number (PID) and a continuity counter
// of four bits. The counter skips where packets were lost, but also where recordings were joined.
#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>

#include "video/module/loss_check.hpp"

namespace pixfuse::video {
namespace {

class TransportStreamLossCheck final : public LossCheck {
 public:
  void see(std::int64_t position, std::string_view bytes) override {
    const std::int64_t offset = held_from_ + std::ssize(held_) - position;
    if (offset < 0 || offset >= std::ssize(bytes)) return;
    held_ += bytes.substr(offset);
    std::string_view rest = held_;
    while (rest.size() >= (stride_ != 0 ? stride_ : 2 * kLongestStride + 1)) {
      if (stride_ == 0 || rest[0] != kSync) stride_ = stride_of(rest);
      if (stride_ != 0) count(rest);
      if (stride_ == 0 && rest.size() <= 2 * kLongestStride) break;
      const std::size_t step = std::max<std::size_t>(stride_, 1);
      rest.remove_prefix(step);
      held_from_ += static_cast<std::int64_t>(step);
    }
    held_.erase(0, held_.size() - rest.size());
  }

  void check(const AVPacket& packet, const AVStream& stream) override {
    const AVMediaType type = stream.codecpar->codec_type;
    if (packet.dts == AV_NOPTS_VALUE || (type != AVMEDIA_TYPE_VIDEO && type != AVMEDIA_TYPE_AUDIO))
      return;
    Track& track = tracks_[stream.id];
    for (; !track.skips.empty() && track.skips.front().position <= packet.pos + kLongestPrefix;
         track.skips.pop_front()) {
      const Skip& skip = track.skips.front();
      if (track.due && !is_join(skip, packet, packet.dts - *track.due, stream.time_base))
        fail_at(skip);
    }
    track.due = packet.dts + packet.duration;
  }

  void check_end() override {
    for (const auto& [pid, track] : tracks_) {
      if (track.due && !track.skips.empty()) fail_at(track.skips.front());
    }
  }

 private:
  static constexpr char kSync = 0x47;
  /// A packet has 188 bytes. Blu-ray and AVCHD put 4 before each, and DVB's receivers 16 after.
  static constexpr std::size_t kLongestStride = 204;
  static constexpr int kLongestPrefix = 16;

  struct Skip {
    std::int64_t position;
    bool starts_frame;
    bool restarts;  ///< Whether this counter and that of the programme table both start from 0.
  };

  struct Track {
    int counter = -1;
    std::int64_t position = -1;      ///< Of its latest packet.
    std::array<char, 16> tail = {};  ///< Of the same.
    std::deque<Skip> skips;
    std::optional<std::int64_t> due;  ///< The stamp that its next frame should have.
  };

  /// From one packet to the next, if three start here. Otherwise 0.
  static std::size_t stride_of(std::string_view bytes) {
    for (const std::size_t stride : {std::size_t{188}, std::size_t{192}, kLongestStride}) {
      if (bytes.size() > 2 * stride && bytes[0] == kSync && bytes[stride] == kSync &&
          bytes[2 * stride] == kSync) {
        return stride;
      }
    }
    return 0;
  }

  /// The header's fields are those of ISO/IEC 13818-1, 2.4.3.2.
  void count(std::string_view packet) {
    const auto byte = [&](int index) { return static_cast<std::uint8_t>(packet[index]); };
    const int pid = (byte(1) & 0x1F) << 8 | byte(2);
    const bool has_payload = (byte(3) & 0x10) != 0;
    constexpr int kPaddingPid = 0x1FFF;
    if (!has_payload || pid == kPaddingPid) return;
    const bool has_errors = (byte(1) & 0x80) != 0;
    const bool starts_frame = (byte(1) & 0x40) != 0 && !has_errors;
    const bool announces_skip = (byte(3) & 0x20) != 0 && byte(4) > 0 && (byte(5) & 0x80) != 0;
    const int counter = byte(3) & 0x0F;

    Track& track = tracks_[pid];
    if (pid == 0 && counter == 0) table_restart_ = held_from_;
    // A packet may be sent twice, and is then the same to its end.
    const std::string_view tail = packet.substr(188 - track.tail.size(), track.tail.size());
    const bool follows = counter == (track.counter + 1) % 16 ||
                         (counter == track.counter && std::ranges::equal(tail, track.tail));
    if (has_errors || (track.counter >= 0 && !follows && !announces_skip)) {
      track.skips.push_back(
          {held_from_, starts_frame, counter == 0 && table_restart_ > track.position});
    }
    track.counter = counter;
    track.position = held_from_;
    std::ranges::copy(tail, track.tail.begin());
  }

  /// `next` is the first frame after the skip, and comes `late` ticks after it was due.
  static bool is_join(const Skip& skip, const AVPacket& next, std::int64_t late, AVRational tick) {
    const std::int64_t jitter = next.duration / 2;
    if (late < -jitter || static_cast<double>(late) * av_q2d(tick) > kLongestGapSeconds)
      return true;
    const bool is_seamless = late <= jitter && (next.flags & AV_PKT_FLAG_KEY) != 0;
    return skip.starts_frame && (skip.restarts || is_seamless);
  }

  [[noreturn]] static void fail_at(const Skip& skip) {
    fail_damaged("packets are lost before byte ", skip.position);
  }

  std::string held_;  ///< What has been seen but not yet counted.
  std::int64_t held_from_ = 0;
  std::size_t stride_ = 0;  ///< 0 until packets have been found.
  std::int64_t table_restart_ = -1;
  std::map<int, Track> tracks_;
};

}  // namespace

std::unique_ptr<LossCheck> transport_stream_loss_check() {
  return std::make_unique<TransportStreamLossCheck>();
}

}  // namespace pixfuse::video
