#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace pixfuse::cli {

/// How fast results come, and how long after their frames.
class Pace {
 public:
  using Clock = std::chrono::steady_clock;

  /// Call it when the result of the frame that arrived at this time is ready.
  void add(Clock::time_point arrival);
  /// The time until the next result does not count.
  void pause() { running_ = false; }

  [[nodiscard]] std::int64_t frames() const { return all_.frames; }
  /// Of about the last half second.
  [[nodiscard]] std::string status(std::int64_t dropped) const;
  [[nodiscard]] std::string summary(std::int64_t dropped) const;

 private:
  struct Totals {
    std::int64_t frames = 0;
    double latency = 0;
    std::int64_t intervals = 0;
    double seconds = 0;

    [[nodiscard]] double fps() const;
    [[nodiscard]] double mean_latency() const;
  };

  Totals all_;
  Totals recent_;
  Totals shown_;
  double worst_latency_ = 0;
  bool running_ = false;
  Clock::time_point last_;
};

}  // namespace pixfuse::cli
