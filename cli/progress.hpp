#pragma once

#include <chrono>
#include <cstddef>
#include <string>

namespace pixfuse::cli {

/// As in `0.4 s`, `12 s`, `3 min 20 s` or `2 h 5 min`.
std::string duration_text(double seconds);

/// As in `0.25`, `7.5` or `130`.
std::string rate_text(double per_second);

/// A line on standard error that shows how far a command is, its rate, and the time left. It is
/// drawn only on a terminal, and only once the work has taken a moment.
class ProgressBar {
 public:
  /// `unit` is what is counted, as in "files".
  ProgressBar(std::size_t total, std::string unit, bool quiet);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// `done` may have a fraction, for items that are under way.
  void show(double done);
  /// Makes way for other text, until the next `show`.
  void clear();

  /// Since it was made.
  [[nodiscard]] double seconds() const;

 private:
  std::size_t total_;
  std::string unit_;
  bool enabled_;
  bool visible_ = false;
  double drawn_at_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace pixfuse::cli
