// This program's own `malloc`, which can be told to fail. It serves `new`, the C library and the
// codecs alike. A sanitizer's allocator cannot stand beside it, so it counts blocks itself.
#pragma once

#include <cstdint>

namespace pixfuse::test {

/// While it lives, allocation number `first`, counted from 0, fails.
class FailingAllocator {
 public:
  enum class Then { recovers, keeps_failing };

  FailingAllocator(std::int64_t first, Then then);
  FailingAllocator(const FailingAllocator&) = delete;
  FailingAllocator& operator=(const FailingAllocator&) = delete;
  ~FailingAllocator();

  /// Whether the latest one came as far as that allocation.
  static bool has_struck();
  /// Those that have not been freed, in the whole process.
  static std::int64_t live_blocks();
};

/// The most bytes that were allocated at once since it was made, beyond those that were then.
class PeakMemory {
 public:
  PeakMemory();
  [[nodiscard]] std::int64_t bytes() const;

 private:
  std::int64_t before_;
};

}  // namespace pixfuse::test
