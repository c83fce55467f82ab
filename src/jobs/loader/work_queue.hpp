#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "core/thread_pool.hpp"

namespace pixfuse::jobs {

/// Threads for jobs that are wanted in the order in which they come. A thread helps with the loops
/// of the oldest job that has any, and otherwise starts the next job. So none idles while the last
/// items of a loop are finished, as those of a `ThreadPool` would.
class WorkQueue {
 public:
  /// It runs its loops through the argument, and throws nothing.
  using Job = std::function<void(const ParallelFor&)>;

  explicit WorkQueue(int threads);
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue() { stop(); }

  void push(Job job);
  /// Drops the jobs that have not started, and any later ones, and waits for the others. In those,
  /// loops and long work throw `Cancelled`.
  void stop();

 private:
  struct Loop;

  void serve();
  void run(std::uint64_t job, std::int64_t count, const std::function<void(std::int64_t)>& task);
  /// Takes items until none is left. The lock is held before and after.
  void work_on(Loop& loop, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::atomic<bool> is_stopped_ = false;
  std::deque<Job> jobs_;
  std::uint64_t started_ = 0;
  std::multimap<std::uint64_t, Loop*> loops_;  ///< Those with items left, by their jobs' numbers.
  std::vector<std::jthread> threads_;
};

}  // namespace pixfuse::jobs
