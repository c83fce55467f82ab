#include "video/frame_picks.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace pixfuse::video {

void check_range(const FrameRange& range) {
  const double first_time = range.first_time.value_or(0);
  if (range.first < 0 || range.end <= range.first || !(first_time >= 0) ||
      (range.end_time && !(*range.end_time > first_time))) {
    fail(Category::argument, "a range of frames starts at 0 or later, and before its end");
  }
  if (range.step < 1) fail(Category::argument, "a step between frames is 1 or more");
  if (range.sample < 0 || range.sample > kMostSamples)
    fail(Category::argument, "a sample has 1 to ", kMostSamples, " frames, not ", range.sample);
}

FramePicks::FramePicks(const FrameRange& range, std::int64_t frames) : range_(range) {
  const std::int64_t length = std::min(range.end, frames) - range.first;
  candidates_ = length > 0 ? (length - 1) / range.step + 1 : 0;
  size_ = range.sample > 0 && candidates_ > 0 ? range.sample : candidates_;
}

std::int64_t FramePicks::operator[](std::int64_t pick) const {
  if (range_.sample > 0) {
    // floor((2 * pick + 1) * candidates / (2 * sample)), in two parts that cannot overflow.
    const std::int64_t odd = 2 * pick + 1;
    const std::int64_t halves = 2 * range_.sample;
    pick = odd * (candidates_ / halves) + odd * (candidates_ % halves) / halves;
  }
  return range_.first + pick * range_.step;
}

double FramePicks::stride() const {
  if (size_ == 0) return 1;
  const double share = static_cast<double>(candidates_) / static_cast<double>(size_);
  return static_cast<double>(range_.step) * std::max(share, 1.0);
}

}  // namespace pixfuse::video
