#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "video/picker.hpp"

namespace pixfuse::video {

/// Runs a decoder's picker on a thread of its own, and holds its pictures until they are taken.
class Feed {
 public:
  using Clock = std::chrono::steady_clock;

  enum class Mode {
    every,   ///< The decoder waits for the taker.
    newest,  ///< A new picture replaces one that was not taken.
    paced,   ///< As `newest`, but each picture is held back until its time has come.
  };

  struct Entry : Picker::Pick {
    Clock::time_point arrival;
  };

  Feed(std::unique_ptr<Picker> picker, Mode mode);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed();

  /// Empty at the end. The decoder's failure is thrown after the last good picture.
  std::optional<Entry> take();
  /// Whether `take` would return at once, after waiting this long at most.
  bool wait(double seconds);
  void pause();

  [[nodiscard]] std::int64_t dropped() const;
  [[nodiscard]] const Picker& picker() const { return *picker_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  void produce();
  /// Waits as the mode asks. False if the feed is ending.
  bool offer(Entry entry);
  /// When the picture of this time is due, which is not before the first `take`.
  Clock::time_point wait_until_due(Lock& lock, double time);
  void resume();
  [[nodiscard]] bool ready() const { return !queue_.empty() || ended_; }

  std::unique_ptr<Picker> picker_;
  const Mode mode_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> queue_;
  std::exception_ptr failure_;
  bool ended_ = false;
  bool stopping_ = false;
  bool started_ = false;                     ///< Whether a picture has been asked for.
  std::optional<Clock::time_point> paused_;  ///< Since when.
  std::optional<Clock::time_point> origin_;  ///< When time 0 of a paced source is due.
  std::int64_t dropped_ = 0;

  std::thread thread_;
};

}  // namespace pixfuse::video
