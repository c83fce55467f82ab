#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "video/frame_picks.hpp"
#include "video/seeker.hpp"

namespace pixfuse::video {

/// Gives the pictures of a range in turn. Only a sample needs a source that can go back.
class Picker {
 public:
  struct Pick {
    Picture picture;  ///< It lasts for the frames that are left out after it too.
    std::int64_t index;
    double stride;    ///< As `FramePicks::stride`.
    double progress;  ///< Through the range, from 0 to 1; always 0 if its length is not known.
  };

  /// `stated` is how many frames the source says that it has.
  Picker(std::unique_ptr<Seeker> seeker, const FrameRange& range,
         std::optional<std::int64_t> stated = {});

  /// Empty at the end.
  std::optional<Pick> next();

  // From any thread.
  void cancel() { seeker_->cancel(); }
  /// Whether it has ended because the source has.
  [[nodiscard]] bool is_exhausted() const { return is_exhausted_; }

 private:
  /// Turns the range's times into indices, as far as that needs no decoding or a sample needs it.
  void start();

  std::unique_ptr<Seeker> seeker_;
  FrameRange range_;
  std::optional<std::int64_t> stated_;
  std::optional<FramePicks> picks_;
  std::int64_t picked_ = 0;
  std::atomic<bool> is_exhausted_ = false;
};

}  // namespace pixfuse::video
