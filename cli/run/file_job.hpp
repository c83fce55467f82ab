#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "run/destination.hpp"
#include "run/page_work.hpp"

namespace pixfuse::cli {

/// One image file on its way to its output. Each page goes through three phases, on one worker:
///
///   admit     plan it, and wait for its memory    one page at a time, in order
///   process   decode it, and run the pipeline     many pages at once, each with a reader
///   deliver   write it, and report its values     one page at a time, in order
///
/// A page that is ready before its turn is left for the worker who delivers the one before it. As
/// memory is granted in order, a page never waits for memory that a later page holds.
class FileJob {
 public:
  FileJob(const RunContext& context, std::size_t index) : context_(context), index_(index) {}

  [[nodiscard]] std::size_t index() const { return index_; }
  /// Once it is, the reporter has been told.
  [[nodiscard]] bool is_over() const;

  /// Whether a page can be started, with fewer than `limit` under way. If so, the caller must call
  /// `do_page`.
  bool try_claim(int limit);
  /// Calls `on_vacancy` when another page could be claimed. Failures go to the reporter.
  void do_page(const std::function<void()>& on_vacancy);

 private:
  struct Outcome {
    MemoryBudget::Lease lease;
    Metadata metadata;
    PageResult result;
    std::exception_ptr failure;
  };

  void open();
  [[nodiscard]] Reader open_reader() const;
  [[nodiscard]] Reader take_reader();
  void process(std::int64_t page, Outcome& outcome, const std::function<void()>& on_vacancy);
  void deliver(std::int64_t page, Outcome outcome);
  void write(std::int64_t page, Outcome& outcome);
  [[nodiscard]] bool has_pages_left() const { return next_page_ < pages_ && !failing_; }

  const RunContext& context_;
  const std::size_t index_;

  // Set while the first page is admitted.
  Task task_;
  std::string piped_bytes_;  ///< Of standard input.
  Stack stack_;
  std::optional<Destination> destination_;

  mutable std::mutex mutex_;
  std::int64_t pages_ = 1;
  std::int64_t next_page_ = 0;
  std::int64_t delivered_ = 0;
  bool admitting_ = false;
  bool delivering_ = false;
  bool failing_ = false;
  bool over_ = false;
  int readers_ = 1;
  bool may_add_readers_ = true;
  std::vector<Reader> idle_readers_;
  std::map<std::int64_t, Outcome> early_;
  std::exception_ptr failure_;  ///< The first, in the order of the pages.
};

}  // namespace pixfuse::cli
