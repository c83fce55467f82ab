// The arithmetic of a `FrameRange`, for clips and pages alike.
#pragma once

#include <cstdint>

#include "pixfuse/frame_range.hpp"

namespace pixfuse::video {

inline constexpr std::int64_t kMostSamples = 1'000'000'000;

/// Throws for one that is empty or makes no sense.
void check_range(const FrameRange& range);

inline bool has_times(const FrameRange& range) { return range.first_time || range.end_time; }
/// Whether it leaves out frames between those that it picks.
inline bool is_sparse(const FrameRange& range) { return range.step > 1 || range.sample > 0; }

/// What a range picks from a known number of frames. Its times are not looked at.
class FramePicks {
 public:
  FramePicks(const FrameRange& range, std::int64_t frames);

  [[nodiscard]] std::int64_t size() const { return size_; }
  /// The index of a frame. None is less than the one before.
  [[nodiscard]] std::int64_t operator[](std::int64_t pick) const;
  /// How many frames there are for each that is picked, and at least 1.
  [[nodiscard]] double stride() const;

 private:
  FrameRange range_;
  std::int64_t candidates_;  ///< Before sampling.
  std::int64_t size_;
};

}  // namespace pixfuse::video
