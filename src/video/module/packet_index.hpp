// A container's own index gives times, and only roughly. Which frame is the nth is found here, by
// reading the packets without decoding them. The index ends where that is no longer certain.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "video/module/demuxer.hpp"
#include "video/module/packet_parser.hpp"

namespace pixfuse::video {

/// Turns a stream's stamps into seconds.
struct StreamClock {
  double tick = 0;
  std::int64_t start = 0;  ///< The stamp of time 0.
  double usual_duration = 0;

  [[nodiscard]] double time(std::int64_t stamp) const {
    return (static_cast<double>(stamp) - static_cast<double>(start)) * tick;
  }
  [[nodiscard]] double duration(std::int64_t ticks) const {
    return ticks > 0 ? static_cast<double>(ticks) * tick : usual_duration;
  }
};

class PacketIndex final : public FrameList {
 public:
  /// Packets are numbered in the order of decoding, and frames in that of display.
  struct Record {
    std::int64_t position;
    std::int64_t pts;
    std::int64_t dts;
    std::int64_t duration;
    int size;
    int flags;
    bool is_disposable;
  };

  /// A packet where decoding can start.
  struct Entry {
    std::int64_t packet;
    std::int64_t stamp;  ///< Of its frame.
  };

  /// `first_stamp` is that of the first frame that the decoder gave. Nothing is read yet.
  PacketIndex(DecodeRequest request, StreamClock clock, std::int64_t first_stamp);

  [[nodiscard]] std::int64_t size() const override { return listed_; }
  [[nodiscard]] Timing timing(std::int64_t frame) const override;
  [[nodiscard]] bool is_complete() const override { return is_complete_; }
  bool extend() override;

  [[nodiscard]] std::int64_t stamp(std::int64_t frame) const { return frames_[frame].stamp; }
  /// The last that is not shown after this frame.
  [[nodiscard]] std::optional<Entry> entry_for(std::int64_t frame) const;
  /// Null if it has not been read.
  [[nodiscard]] const Record* record(std::int64_t packet) const;
  /// The number of this packet, if it is `last` or one before it.
  [[nodiscard]] std::optional<std::int64_t> find(const AVPacket& packet, std::int64_t last) const;
  /// Whether the frames from `frame` on come out the same without this packet.
  [[nodiscard]] bool is_needless(std::int64_t packet, std::int64_t frame) const;

 private:
  struct Shown {
    std::int64_t stamp;
    std::int64_t duration;
  };

  /// Each of these is false if the index must end there.
  bool open();
  bool read_packet();
  bool add(const AVPacket& packet, const PacketKind& kind);
  bool add_by_pts(const AVPacket& packet, const PacketKind& kind);
  bool add_by_dts(const AVPacket& packet, const PacketKind& kind);
  /// Lists the frames so far, once no later packet is expected to be shown before any of them.
  bool list_pending();

  DecodeRequest request_;
  StreamClock clock_;
  std::int64_t first_stamp_;

  std::optional<Demuxer> demuxer_;  ///< Only while there is more to read.
  std::optional<PacketParser> parser_;
  Packet packet_{allocated(av_packet_alloc())};
  int stream_ = 0;
  AVCodecID codec_ = AV_CODEC_ID_NONE;
  int delay_ = 0;        ///< How many frames the decoder holds back, to reorder them.
  bool by_dts_ = false;  ///< Whether packets lack the time at which they are shown, as in AVI.
  bool has_ended_ = false;
  bool is_complete_ = false;

  std::vector<Record> records_;
  std::vector<Shown> frames_;  ///< Those that are listed, and then those that are pending.
  std::int64_t listed_ = 0;
  std::vector<Entry> entries_;
  /// By `dts`: an entry whose frame comes out after so many more packets.
  std::optional<std::int64_t> held_entry_;
  int held_for_ = 0;
};

}  // namespace pixfuse::video
