#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "pixfuse/threads.hpp"

namespace pixfuse {

/// Threads that help callers with their loops.
///
/// There is no queue, and no lock that all share. A caller invites whichever helpers are idle, and
/// works through its own loop whether or not they come. So many threads may call at once, a task
/// may call again, and nobody waits for a helper that has not begun.
class ThreadPool {
 public:
  /// `threads` counts the caller. Each helper starts when it is first invited.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// The process's pool, with a thread for each core. The child of a `fork` gets a new one.
  static ThreadPool& shared();

  /// How many threads a limit allows; 0 means all.
  [[nodiscard]] int threads(int limit = 0) const;

  /// As `parallel_for`.
  void run(std::int64_t count, int limit, const std::function<void(std::int64_t)>& task);

 private:
  class Loop;
  class Helper;

  std::vector<std::unique_ptr<Helper>> helpers_;
};

/// Calls `task(0)` to `task(count - 1)` on at most `threads` threads (0 means all), the caller's
/// among them. Rethrows the first exception, once no task is running.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task);

/// Does what `parallel_for` does, on threads of the caller's choice. A task may call it again.
using ParallelFor =
    std::function<void(std::int64_t count, const std::function<void(std::int64_t)>& task)>;

inline ParallelFor on_threads(int threads) {
  return [threads](std::int64_t count, const auto& task) { parallel_for(count, threads, task); };
}

}  // namespace pixfuse
