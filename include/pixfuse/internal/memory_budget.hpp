#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include "pixfuse/image.hpp"

namespace pixfuse::jobs {

/// Shares a number of bytes among threads, first come first served. It also keeps the images that
/// they are done with, as far as there is room, since the system must clear all new memory.
class MemoryBudget {
 public:
  /// Returns its bytes when it is destroyed.
  using Lease = std::shared_ptr<void>;

  /// A frame in host memory, which is kept for reuse when the last copy of this is destroyed.
  struct Buffer {
    View view;
    std::shared_ptr<Image> owner;
  };

  explicit MemoryBudget(std::int64_t limit) : limit_(limit) {}

  [[nodiscard]] std::int64_t limit() const { return limit_; }
  [[nodiscard]] int leases() const;

  /// Throws if so many bytes are above the limit.
  void check(std::int64_t bytes) const;

  /// Waits for the bytes, or for all there are if those are fewer. A thread must not wait while it
  /// holds another lease.
  [[nodiscard]] Lease reserve(std::int64_t bytes);

  /// The caller's lease covers it.
  [[nodiscard]] Buffer buffer(const Format& format);

 private:
  void drop_oldest_spare();

  const std::int64_t limit_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t leased_bytes_ = 0;
  int leases_ = 0;
  std::uint64_t next_ticket_ = 0;
  std::uint64_t serving_ = 0;
  std::deque<std::unique_ptr<Image>> spares_;
  std::int64_t spare_bytes_ = 0;
};

}  // namespace pixfuse::jobs
