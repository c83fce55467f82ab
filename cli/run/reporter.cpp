#include "run/reporter.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <new>

#include "interrupt.hpp"

namespace pixfuse::cli {
namespace {

constexpr std::size_t kMostWaitingBytes = 4 << 20;
constexpr std::size_t kEntryBytes = 512;  // about, with a message
constexpr std::size_t kMostNotes = 100;
constexpr std::chrono::milliseconds kPatience{50};

std::size_t bytes_of(const Measurements& measurements) {
  return kEntryBytes + measurements.values.size() * (sizeof(double) + sizeof(std::string));
}

}  // namespace

Reporter::Reporter(const RunRequest& request, const Tasks& tasks)
    : tasks_(tasks),
      quiet_(request.quiet),
      prints_to_terminal_(isatty(STDOUT_FILENO) != 0),
      printer_(request.style, tasks.joined().empty() ? tasks.inputs() : tasks.joined(),
               tasks.has_video()),
      bar_(tasks.size(), "files", request.quiet) {}

void Reporter::measured(std::size_t task, Page page) {
  const std::scoped_lock lock(mutex_);
  waiting_bytes_ += bytes_of(page.measurements);
  waiting_[task].pages.push_back(std::move(page));
  if (task == head_) changed_.notify_one();
}

void Reporter::note(std::size_t task, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string>& notes = waiting_[task].notes;
  if (!quiet_ && std::ranges::count(notes, text) == 0) notes.push_back(text);
}

void Reporter::advance(std::size_t task, double part) {
  const std::scoped_lock lock(mutex_);
  waiting_[task].progress += part;
  progress_ += part;
}

void Reporter::finish(std::size_t task, const std::exception_ptr& failure) {
  std::optional<Error> error;
  bool fatal = false;
  const auto about_task = [&](const std::string& cause) {
    return about(Task{tasks_.inputs()[task].path}.label(), {Category::limit, cause});
  };
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const Interruption&) {
  } catch (const Error& thrown) {
    error = thrown;
    fatal = thrown.category() == Category::device || dynamic_cast<const FatalError*>(&thrown);
  } catch (const std::bad_alloc&) {
    error = about_task("out of memory; lower --max-memory or --threads");
  } catch (const std::exception& thrown) {
    error = about_task(thrown.what());
  }
  // Every worker may run into the same fatal error, and a signal fails whatever call it meets.
  if ((fatal && stopped_.exchange(true)) || interrupted()) error.reset();

  const std::scoped_lock lock(mutex_);
  Entry& entry = waiting_[task];
  entry.error = error;
  entry.done = !failure;
  entry.over = true;
  progress_ += 1 - entry.progress;
  waiting_bytes_ += kEntryBytes;
  if (task == head_ || fatal) changed_.notify_one();
}

bool Reporter::has_room_for(std::size_t task) const {
  const std::scoped_lock lock(mutex_);
  return waiting_bytes_ < kMostWaitingBytes || (task == head_ && !is_ready());
}

bool Reporter::is_stopped() const { return stopped_ || interrupted(); }

void Reporter::throw_if_stopped() const {
  if (is_stopped()) throw Interruption();
}

bool Reporter::is_ready() const {
  const auto head = waiting_.find(head_);
  return head != waiting_.end() && (head->second.over || !head->second.pages.empty());
}

bool Reporter::print_ready() {
  std::unique_lock lock(mutex_);
  if (head_ == tasks_.size()) return false;
  if (changed_.wait_for(lock, kPatience, [&] { return is_ready() || stopped_; }) && is_ready()) {
    print_head(lock);
  }
  const double progress = progress_;
  lock.unlock();
  bar_.show(progress);
  return true;
}

void Reporter::print_rest() {
  std::unique_lock lock(mutex_);
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    const std::size_t task = head_ = next->first;
    print_head(lock);
    next = waiting_.upper_bound(task);
  }
  bar_.clear();
}

/// Prints without the lock, since a reader of the output may keep it waiting.
void Reporter::print_head(std::unique_lock<std::mutex>& lock) {
  const std::size_t task = head_;
  Entry entry;
  if (waiting_[task].over) {
    entry = std::move(waiting_.extract(head_++).mapped());
    waiting_bytes_ -= kEntryBytes;
  } else {
    entry.pages.swap(waiting_[task].pages);
  }
  for (const auto& page : entry.pages) waiting_bytes_ -= bytes_of(page.measurements);
  lock.unlock();
  print(task, entry);
  lock.lock();
}

void Reporter::print(std::size_t task, const Entry& entry) {
  const Task named{tasks_.inputs()[task].path};
  if (!entry.pages.empty()) {
    if (prints_to_terminal_) bar_.clear();
    for (const auto& [number, values, time, file] : entry.pages) {
      printer_.print(file.empty() ? named.input : file, values, number, time);
    }
    if (!std::cout) stopped_ = true;
  }
  for (const std::string& note : entry.notes) {
    if (notes_seen_.size() == kMostNotes || !notes_seen_.insert(note).second) continue;
    bar_.clear();
    complain("note: " + named.label() + ": " + note);
  }
  totals_.done += entry.done ? 1 : 0;
  if (entry.error) {
    bar_.clear();
    ++totals_.failed;
    totals_.status = std::max(totals_.status, report(*entry.error));
  }
}

}  // namespace pixfuse::cli
