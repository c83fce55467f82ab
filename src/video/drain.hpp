#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "video/codec.hpp"

namespace pixfuse::video {

/// Runs an encoder on a thread of its own. Its failure is thrown by the next `put` or `finish`.
class Drain {
 public:
  explicit Drain(std::unique_ptr<Encoder> encoder);
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;
  /// Discards what has not been encoded.
  ~Drain();

  /// Waits while the encoder is far behind.
  void put(Picture picture);
  /// Encodes all that is left, and then calls `Encoder::finish`.
  void finish(bool whole);

  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  void consume();
  void stop();
  void collect_notes();

  std::unique_ptr<Encoder> encoder_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Picture> queue_;
  std::exception_ptr failure_;
  std::vector<std::string> notes_;
  bool closed_ = false;

  std::thread thread_;
};

}  // namespace pixfuse::video
