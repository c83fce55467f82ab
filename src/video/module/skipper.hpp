#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "video/module/demuxer.hpp"
#include "video/module/packet_index.hpp"

namespace pixfuse::video {

/// Stands between a demuxer and a decoder, and leaves out the packets that the wanted frames do not
/// need. From then on it holds each packet and frame against the index, and throws if they differ.
class Skipper {
 public:
  Skipper(Demuxer& demuxer, int stream) : demuxer_(demuxer), stream_(stream) {}

  /// Wants no frame before this listed one. True if the decoder must be flushed, since the next
  /// packet will be a later key frame.
  bool skip_to(std::shared_ptr<PacketIndex> index, std::int64_t frame);

  /// The next packet for the decoder. False at the end.
  bool read(AVPacket& packet);

  /// Takes each frame that the decoder gives, and tells how many were left out before it. Empty for
  /// one of an open group that is shown before the key frame, and lacks its other reference.
  std::optional<std::int64_t> count(const AVFrame& frame);
  /// For when the decoder has given its last frame.
  void check_end();

 private:
  bool read_next(AVPacket& packet);
  /// Lets the container go to that packet, or to one before it, which is then in `packet`.
  bool seek(std::int64_t target, AVPacket& packet);
  [[nodiscard]] bool is_listed(std::int64_t frame) const;

  Demuxer& demuxer_;
  int stream_;
  std::int64_t packets_ = 0;  ///< The number of the next one,
  std::int64_t frames_ = 0;   ///< and of the next frame, unless some are left out.

  std::shared_ptr<PacketIndex> index_;  ///< Null until something is skipped.
  std::int64_t wanted_ = 0;
  std::int64_t sought_ = 0;                  ///< The packet that the container was last asked for.
  std::optional<PacketIndex::Entry> entry_;  ///< Where decoding starts anew, until its frame comes.
};

}  // namespace pixfuse::video
