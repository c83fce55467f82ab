// Collects what the workers find, in any order, and tells the job's caller in the order of the
// inputs.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "jobs/tasks.hpp"
#include "pixfuse/internal/source.hpp"

namespace pixfuse::jobs {

class Reporter {
 public:
  struct Values {
    Frame frame;
    std::vector<Measurements> measurements;
  };

  /// Only the caller's thread touches `status`.
  Reporter(const Job& job, const Tasks& tasks, const JobEvents& events, JobStatus& status)
      : cancel_(job.cancel), tasks_(tasks), events_(events), status_(status) {}

  // For the workers. The frames of one task come in order.

  void measured(std::size_t task, Values values);
  /// A task's note is told once, however often it arises.
  void note(std::size_t task, const std::string& text);
  /// Moves the progress on by a part of the task.
  void advance(std::size_t task, double part);
  /// `failure` is null if the task was done.
  void finish(std::size_t task, const std::exception_ptr& failure = nullptr);

  /// Whether a task may go on. While much is waiting to be told, only the one that the rest wait
  /// for may, and only as fast as it is told.
  [[nodiscard]] bool has_room_for(std::size_t task) const;

  [[nodiscard]] bool is_cancelled() const { return cancel_ != nullptr && *cancel_; }
  /// Once the job is cancelled, or after a fatal error, all work is given up.
  [[nodiscard]] bool is_stopped() const { return stopped_ || is_cancelled(); }
  void throw_if_stopped() const;

  // For the caller's thread.

  /// Waits a moment for something to tell. Returns whether any task is left.
  bool tell_ready();
  /// After a stop, tells all that was found, whatever is missing before it.
  void tell_rest();
  void stop() { stopped_ = true; }

 private:
  enum class End { not_yet, done, done_elsewhere, given_up };

  struct Entry {
    std::vector<Values> values;
    std::vector<std::string> notes;
    std::optional<Error> error;
    double progress = 0;
    End end = End::not_yet;
  };

  [[nodiscard]] bool is_ready() const;
  void tell_head(std::unique_lock<std::mutex>& lock);
  void tell(std::size_t task, const Entry& entry);

  const std::atomic<bool>* cancel_;
  const Tasks& tasks_;
  const JobEvents& events_;
  JobStatus& status_;
  std::atomic<bool> stopped_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::size_t, Entry> waiting_;
  std::size_t head_ = 0;  ///< The first task that is not told whole.
  std::size_t waiting_bytes_ = 0;
  double progress_ = 0;
  std::size_t done_elsewhere_ = 0;  ///< They have left `JobStatus::total`.
};

}  // namespace pixfuse::jobs
