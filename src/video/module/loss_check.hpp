// FFmpeg's demuxers of AVI and MPEG-TS pass over missing data in silence. These checks follow the
// file's own framing, in the bytes that the demuxer reads, to find where frames were lost.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "video/module/av.hpp"

namespace pixfuse::video {

/// Within a recording, times never jump further ahead than this.
inline constexpr int kLongestGapSeconds = 10;

class LossCheck {
 public:
  virtual ~LossCheck() = default;

  /// Takes what was read at `position`, in any order and any number of times.
  virtual void see(std::int64_t position, std::string_view bytes) = 0;
  /// Throws if something was lost before this packet. It has the file's own times.
  virtual void check(const AVPacket& packet, const AVStream& stream) = 0;
  /// Throws if something was lost after the last packet.
  virtual void check_end() = 0;
};

/// `peek` gives bytes that the demuxer has skipped, or none if the file is a pipe.
std::unique_ptr<LossCheck> avi_loss_check(
    std::function<std::string(std::int64_t position, std::int64_t count)> peek);
std::unique_ptr<LossCheck> transport_stream_loss_check();

template <class... Parts>
[[noreturn]] void fail_damaged(const Parts&... cause) {
  fail(Category::file, "it is damaged or cut short: ", cause...);
}

}  // namespace pixfuse::video
