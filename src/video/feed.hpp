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

#include "video/codec.hpp"

namespace pixfuse::video {

/// Runs a decoder on a thread of its own, and holds its pictures until they are taken.
class Feed {
 public:
  using Clock = std::chrono::steady_clock;

  enum class Mode {
    every,   ///< The decoder waits for the taker.
    newest,  ///< A new picture replaces one that was not taken.
    paced,   ///< As `newest`, but each picture is held back until its time has come.
  };

  struct Entry {
    Picture picture;
    std::int64_t index;
    Clock::time_point arrival;
  };

  /// `opening` is the picture that the decoder has given already. Only those from `first` to
  /// before `end` are passed on.
  Feed(std::unique_ptr<Decoder> decoder, Picture opening, Mode mode, std::int64_t first,
       std::int64_t end);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed();

  /// Empty at the end. The decoder's failure is thrown after the last good picture.
  std::optional<Entry> take();
  /// Whether `take` would return at once, after waiting this long at most.
  bool wait(double seconds);
  void pause();

  [[nodiscard]] std::int64_t dropped() const;
  /// How many pictures the decoder has given.
  [[nodiscard]] std::int64_t decoded() const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  void produce(Picture opening, std::int64_t first, std::int64_t end);
  /// Waits as the mode asks. False if the feed is ending.
  bool offer(Entry entry);
  /// When the picture of this time is due, which is not before the first `take`.
  Clock::time_point wait_until_due(Lock& lock, double time);
  void resume();
  [[nodiscard]] bool ready() const { return !queue_.empty() || ended_; }

  std::unique_ptr<Decoder> decoder_;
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
  std::int64_t decoded_ = 0;

  std::thread thread_;
};

}  // namespace pixfuse::video
