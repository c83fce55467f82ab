// Says where a curve of scores peaks, and whether to believe it.
#include <algorithm>
#include <cmath>
#include <cstddef>

#include "core/fail.hpp"
#include "focus/curve.hpp"
#include "pixfuse/focus.hpp"

namespace pixfuse {
namespace focus {
namespace {

// Heights, in units of the curve's noise. Simulated empty fields stand up to about 10 high.
constexpr double kWeakFrom = 10;
constexpr double kStrongFrom = 30;
constexpr double kShoulderFrom = 4;  ///< Of the top's higher neighbour.
constexpr double kValleyFrom = 8;    ///< From a rival down to the pass that parts it from the top.
constexpr double kTieWithin = 3;

/// As a share of the top score. However smooth a curve is, a drifting lamp moves it this much.
constexpr double kLeastNoise = 0.002;
/// The most noise that is put down to a flickering lamp, as a share of the score.
constexpr double kMostFlicker = 0.03;
/// The ratio of top to floor that noise alone is unlikely to reach, and that which it is not.
constexpr double kNotableRise = 1.5;
constexpr double kCertainRise = 2;
/// Up to this many frames, roughness may be all signal.
constexpr std::size_t kShortSweep = 12;
/// A rival's height and the depth of its valley, as shares of the top's height.
constexpr double kRivalHeight = 0.4;
constexpr double kRivalValley = 0.15;

/// The finite scores.
class Curve {
 public:
  Curve(std::vector<double> frames, std::vector<double> scores)
      : frames_(std::move(frames)),
        scores_(std::move(scores)),
        logs_(logarithms(scores_)),
        top_(top_of(scores_)),
        floor_(floor_of(scores_)),
        height_(scores_[top_] - floor_),
        noise_(roughness(scores_)),
        log_noise_(roughness(logs_)) {
    // In a coarse sweep the peak itself makes the roughness. Noise would show as reversals.
    if (rises(kCertainRise)) noise_ = std::min(noise_, largest_reversal(scores_));
  }

  void judge(FocusResult& result) const {
    result.best = static_cast<std::int64_t>(frames_[top_]);
    result.peak = peak_near(top_);
    result.strength = units(top_);
    if (result.strength < kWeakFrom) {
      const bool may_be_coarse = scores_.size() <= kShortSweep && rises(kNotableRise);
      result.status = may_be_coarse ? FocusStatus::weak : FocusStatus::flat;
      return;
    }
    result.rivals = rivals();
    if (!result.rivals.empty()) {
      result.status = FocusStatus::multiple;
    } else if (result.strength < kStrongFrom || !has_shoulder(top_) || peaks_in_gap()) {
      result.status = FocusStatus::weak;
    } else if (is_end(top_)) {
      result.status = FocusStatus::edge;
    } else {
      result.status = has_distant_tie() ? FocusStatus::weak : FocusStatus::ok;
    }
  }

 private:
  [[nodiscard]] bool is_end(std::size_t i) const { return i == 0 || i + 1 == scores_.size(); }

  [[nodiscard]] bool rises(double ratio) const {
    return floor_ > 0 && scores_[top_] >= ratio * floor_;
  }

  /// A score's height above the floor. Noise may add to a score or multiply it, and the scale on
  /// which the curve is smoother tells which.
  [[nodiscard]] double units(std::size_t i) const {
    if (height_ == 0) return 0;
    const double least = kLeastNoise * std::max(std::abs(scores_[top_]), height_);
    const double added = (scores_[i] - floor_) / std::max(noise_, least);
    if (floor_ <= 0) return added;
    return std::max(added, (logs_[i] - floor_of(logs_)) / std::max(log_noise_, kLeastNoise));
  }

  /// Focus spreads to the next frame. A cosmic ray or a torn frame does not.
  [[nodiscard]] bool has_shoulder(std::size_t i) const {
    if (scores_.size() < 3) return true;
    return (i > 0 && units(i - 1) >= kShoulderFrom) ||
           (i + 1 < scores_.size() && units(i + 1) >= kShoulderFrom);
  }

  /// Whether the best frame was probably one that has no score.
  [[nodiscard]] bool peaks_in_gap() const {
    if (is_end(top_) || frames_[top_ + 1] - frames_[top_ - 1] == 2) return false;
    return std::abs(parabola_through(frames_, logs_, top_ - 1).vertex - frames_[top_]) > 0.5;
  }

  /// Whether, but for noise, a frame well away from the best could have been the best.
  [[nodiscard]] bool has_distant_tie() const {
    const double top = scores_[top_];
    const double noise = std::max(noise_, std::min(log_noise_, kMostFlicker) * top);
    const double near = std::max(2.0, static_cast<double>(scores_.size()) / 25);
    for (std::size_t i = 0; i < scores_.size(); ++i) {
      if (std::abs(frames_[i] - frames_[top_]) > near && scores_[i] >= top - kTieWithin * noise)
        return true;
    }
    return false;
  }

  [[nodiscard]] double peak_near(std::size_t i) const {
    if (is_end(i)) return frames_[i];
    return std::clamp(parabola_through(frames_, logs_, i - 1).vertex, frames_[i] - 0.5,
                      frames_[i] + 0.5);
  }

  /// Walks away from the top, and notes each summit that has a deep valley on both sides.
  void find_summits(std::ptrdiff_t direction, std::vector<std::size_t>& summits) const {
    const double deep = std::max(kRivalValley * height_, kValleyFrom * noise_);
    double valley = scores_[top_];
    bool climbing = false;
    for (std::size_t i = top_; i < scores_.size(); i += direction) {
      if (!climbing) {
        valley = std::min(valley, scores_[i]);
        climbing = scores_[i] >= valley + deep;
        if (climbing) summits.push_back(i);
      } else if (scores_[i] > scores_[summits.back()]) {
        summits.back() = i;
      } else if (scores_[i] <= scores_[summits.back()] - deep) {
        climbing = false;
        valley = scores_[i];
      }
    }
  }

  [[nodiscard]] std::vector<double> rivals() const {
    std::vector<std::size_t> summits;
    find_summits(-1, summits);
    find_summits(1, summits);
    std::ranges::sort(summits, std::greater(), [&](std::size_t i) { return scores_[i]; });
    std::vector<double> peaks;
    for (const std::size_t i : summits) {
      if (scores_[i] - floor_ >= kRivalHeight * height_) peaks.push_back(peak_near(i));
    }
    return peaks;
  }

  std::vector<double> frames_;
  std::vector<double> scores_;
  std::vector<double> logs_;
  std::size_t top_;
  double floor_;
  double height_;
  double noise_;
  double log_noise_;
};

}  // namespace
}  // namespace focus

std::string_view to_string(FocusStatus status) noexcept {
  switch (status) {
    case FocusStatus::ok: return "ok";
    case FocusStatus::weak: return "weak";
    case FocusStatus::flat: return "flat";
    case FocusStatus::edge: return "edge";
    case FocusStatus::multiple: return "multiple";
  }
  return {};
}

FocusResult judge_focus(std::span<const double> scores) {
  if (scores.empty()) fail(Category::argument, "a sweep needs at least one frame");
  FocusResult result{.scores = {scores.begin(), scores.end()}};
  std::vector<double> frames;
  std::vector<double> finite;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (!std::isfinite(scores[i])) continue;
    frames.push_back(static_cast<double>(i));
    finite.push_back(scores[i]);
  }
  if (!finite.empty()) focus::Curve(std::move(frames), std::move(finite)).judge(result);
  return result;
}

}  // namespace pixfuse
