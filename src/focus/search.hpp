#pragma once

#include <optional>
#include <span>
#include <vector>

#include "focus/light.hpp"
#include "pixfuse/focus.hpp"

namespace pixfuse::focus {

/// The nearest position in the range that the stage can take.
double reachable(const AutofocusOptions& options, double position);

/// Chooses where frames are taken. It scans the range ever more finely until a hill shows, climbs
/// that, and takes a last frame at the top to see that the stage has found it again.
class Search {
 public:
  /// The options have been checked, and have a tolerance.
  explicit Search(const AutofocusOptions& options);

  /// None once the search has ended.
  [[nodiscard]] std::optional<double> next() const;
  /// Of the frame at `next()`.
  void record(const Reading& reading);

  [[nodiscard]] const AutofocusResult& result() const { return result_; }

 private:
  enum class Phase { scanning, climbing, checking, ended };

  void correct_scores();
  void retake(std::span<const std::int64_t> unlit);
  void scan(int points);
  void judge_scan();
  void step_up();
  void check(double score);

  /// As `reachable`, but where no frame was taken yet. None if all those close by have one.
  [[nodiscard]] std::optional<double> untried_near(double position) const;
  /// A score that is not finite becomes the lowest, unless its frame was taken again.
  [[nodiscard]] std::vector<AutofocusResult::Sample> finite_samples() const;
  [[nodiscard]] int frames_left() const;

  AutofocusOptions options_;
  Phase phase_ = Phase::scanning;
  std::vector<double> planned_;    ///< The last is next.
  double noise_ = 0;               ///< At the top, as a share of the score.
  std::vector<Reading> readings_;  ///< One for each sample.
  Correction correction_;
  AutofocusResult result_;
};

}  // namespace pixfuse::focus
