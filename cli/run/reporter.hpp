// Collects what the workers find, in any order, and prints it in the order of the inputs.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "measurement_printer.hpp"
#include "progress.hpp"
#include "run/tasks.hpp"

namespace pixfuse::cli {

/// A failure that would spoil every other input too, such as a full disk.
class FatalError : public Error {
 public:
  explicit FatalError(const Error& error) : Error(error) {}
};

class Reporter {
 public:
  struct Totals {
    std::size_t done = 0;
    std::size_t failed = 0;
    Status status = Status::done;
  };

  struct Page {
    std::int64_t number = 0;
    Measurements measurements;
    std::optional<double> time = {};  ///< Of a frame of video.
    std::string file = {};            ///< Empty means the task's input.
  };

  Reporter(const RunRequest& request, const Tasks& tasks);

  // For the workers. The pages of one task come in order.
  void measured(std::size_t task, Page page);
  /// The same text is printed only once, however many tasks have it.
  void note(std::size_t task, const std::string& text);
  /// Moves the progress bar on by a part of the task.
  void advance(std::size_t task, double part);
  /// `failure` is null if the task was done, and an `Interruption` if it was given up.
  void finish(std::size_t task, const std::exception_ptr& failure = nullptr);

  /// Whether a task may go on. While much is waiting to be printed, only the one that the rest wait
  /// for may, and only as fast as it is printed.
  [[nodiscard]] bool has_room_for(std::size_t task) const;
  /// After Ctrl-C or a fatal error, all work is given up.
  [[nodiscard]] bool is_stopped() const;
  void throw_if_stopped() const;

  // For the main thread.
  /// Waits a moment for something to print. Returns whether any task is left.
  bool print_ready();
  /// After a stop, prints all that was found, whatever is missing before it.
  void print_rest();
  void stop() { stopped_ = true; }
  [[nodiscard]] const Totals& totals() const { return totals_; }
  [[nodiscard]] double seconds() const { return bar_.seconds(); }

 private:
  struct Entry {
    std::vector<Page> pages;
    std::vector<std::string> notes;
    std::optional<Error> error;
    double progress = 0;
    bool done = false;
    bool over = false;
  };

  [[nodiscard]] bool is_ready() const;
  void print_head(std::unique_lock<std::mutex>& lock);
  void print(std::size_t task, const Entry& entry);

  const Tasks& tasks_;
  const bool quiet_;
  const bool prints_to_terminal_;
  std::atomic<bool> stopped_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::size_t, Entry> waiting_;
  std::size_t head_ = 0;  ///< The first task that is not printed whole.
  std::size_t waiting_bytes_ = 0;
  double progress_ = 0;

  // Only the main thread uses these.
  MeasurementPrinter printer_;
  ProgressBar bar_;
  std::set<std::string> notes_seen_;
  Totals totals_;
};

}  // namespace pixfuse::cli
