#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "video/module.hpp"
#include "video/module/av.hpp"
#include "video/module/loss_check.hpp"

namespace pixfuse::video {

/// The packets of a file, a camera or a stream.
class Demuxer {
 public:
  explicit Demuxer(DecodeRequest request);
  /// Of a file that has been opened before, by a reader that checks its size and its losses.
  Demuxer(std::shared_ptr<Input> file, std::string hint);

  [[nodiscard]] AVFormatContext& container() const { return *container_; }
  [[nodiscard]] std::span<AVStream* const> streams() const {
    return {container_->streams, container_->nb_streams};
  }
  /// The stream whose frames are read. Throws if there is none.
  [[nodiscard]] AVStream& video() const;
  /// When the earliest stream starts, in units of `tick`.
  [[nodiscard]] std::int64_t start(AVRational tick) const;
  /// Whether it is of a kind that may be cut and joined anywhere, such as MPEG-TS.
  [[nodiscard]] bool is_broadcast() const;

  /// Throws for frames over the request's limits. `pixel_format` may be `AV_PIX_FMT_NONE`.
  void check_frames(int width, int height, int pixel_format) const;

  /// Bytes of the file, without disturbing the demuxer. None of a pipe.
  [[nodiscard]] std::string peek(std::int64_t position, std::int64_t count) const;

  /// Allows the request's time-out for what follows.
  void restart_clock();
  /// False at the end. Throws for damage.
  bool read(AVPacket& packet);
  /// False at the end, and where damage begins.
  bool read_intact(AVPacket& packet);
  /// As `read`, but passes over other streams and empty packets.
  bool read_frame(AVPacket& packet, int stream);
  /// Goes to a key frame that is not after `stamp`. False, and stays, if the container has no
  /// index.
  bool seek(int stream, std::int64_t stamp);
  /// Whether the times of a broadcast have jumped so far.
  [[nodiscard]] bool has_jumped() const { return shift_ != 0; }
  /// From any thread.
  void cancel();

 private:
  using Clock = std::chrono::steady_clock;

  void connect(AVFormatContext& context, Dictionary& options);
  void start_loss_check(std::string_view format);
  void probe();
  void check_pixels(int width, int height) const;
  void check_streams() const;
  /// The most pixels that a frame may have before its pixel format is known.
  [[nodiscard]] std::int64_t most_probed_pixels() const;
  [[nodiscard]] bool gave_up() const;
  [[noreturn]] void fail_with(int code, bool opening) const;
  void close_jump(AVPacket& packet);

  DecodeRequest request_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<Clock::time_point> started_ = Clock::now();
  std::exception_ptr input_failure_;  ///< It cannot be thrown through FFmpeg.
  std::string complaint_;
  std::int64_t shift_ = 0;                ///< Of all times, in microseconds, for the jumps so far.
  std::vector<std::int64_t> due_;         ///< The same, of each stream's next packet.
  std::int64_t position_ = 0;             ///< Of the input.
  std::optional<std::string> head_ = "";  ///< What was read before the format was known.
  std::unique_ptr<LossCheck> loss_check_;
  Io io_;
  Owned<AVFormatContext, avformat_close_input> container_;
};

}  // namespace pixfuse::video
