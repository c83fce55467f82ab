#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "jobs/context.hpp"
#include "jobs/gpu_batches.hpp"
#include "jobs/task_runner.hpp"

namespace pixfuse::jobs {

/// Deals the tasks of a job to worker threads. A worker keeps to a file of its own while there are
/// files to start, which needs no waiting, and then helps with the pages of the others.
class Scheduler {
 public:
  /// Starts the workers. With `batches`, JPEGs go through `GpuBatches`.
  Scheduler(const JobContext& context, int workers, const std::optional<BatchTuning>& batches);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  /// Gives up any work that is left.
  ~Scheduler();

  /// The reporter may have made room, or stopped.
  void wake();
  /// Whether all workers have ended by then.
  bool wait_for(std::chrono::milliseconds patience);

 private:
  using Work = std::function<void()>;

  void serve();
  // Each of these is called under the lock, and gives nothing if there is no such work now.
  Work find_work();
  Work help_open_file(int pages_at_once);
  Work start_task();

  Work page_of(const std::shared_ptr<TaskRunner>& runner);
  void run_video(std::size_t index);
  void run_batch(std::size_t first, std::size_t end);
  [[nodiscard]] bool is_exhausted() const;

  const JobContext& context_;
  const int workers_;
  std::optional<GpuBatches> batches_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable ended_;
  std::size_t next_task_ = 0;
  std::set<std::size_t> declined_;  ///< By batches.
  std::list<std::shared_ptr<TaskRunner>> open_files_;
  int clips_ = 0;  ///< The video tasks under way.
  int busy_ = 0;
  int alive_ = 0;
  std::vector<std::jthread> threads_;  ///< Last, so that they are joined first.
};

}  // namespace pixfuse::jobs
