#include "jobs/reporter.hpp"

#include <algorithm>
#include <chrono>
#include <new>

#include "jobs/errors.hpp"

namespace pixfuse::jobs {
namespace {

constexpr std::size_t kMostWaitingBytes = 4 << 20;
constexpr std::size_t kEntryBytes = 512;  // about, with a message
constexpr std::chrono::milliseconds kReportInterval{50};

std::size_t bytes_of(const std::vector<Measurements>& measurements) {
  std::size_t bytes = 0;
  for (const Measurements& each : measurements)
    bytes += kEntryBytes + each.values.size() * (sizeof(double) + sizeof(std::string));
  return bytes;
}

}  // namespace

void Reporter::measured(std::size_t task, Values values) {
  const std::scoped_lock lock(mutex_);
  waiting_bytes_ += bytes_of(values.measurements);
  waiting_[task].values.push_back(std::move(values));
  if (task == head_) changed_.notify_one();
}

void Reporter::note(std::size_t task, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string>& notes = waiting_[task].notes;
  if (std::ranges::count(notes, text) == 0) notes.push_back(text);
}

void Reporter::advance(std::size_t task, double part) {
  const std::scoped_lock lock(mutex_);
  waiting_[task].progress += part;
  progress_ += part;
}

void Reporter::finish(std::size_t task, const std::exception_ptr& failure) {
  End end = failure ? End::given_up : End::done;
  std::optional<Error> error;
  bool fatal = false;
  const auto about_task = [&](std::string_view cause, Error::Code code) {
    return Error(Category::limit, concat(label_of(tasks_.input(task).path), ": ", cause), code);
  };
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const Cancelled&) {
  } catch (const DoneElsewhere&) {
    end = End::done_elsewhere;
  } catch (const Error& thrown) {
    error = thrown;
    fatal = thrown.category() == Category::device || dynamic_cast<const FatalError*>(&thrown);
  } catch (const std::bad_alloc&) {
    error =
        about_task("out of memory; lower --max-memory or --threads", Error::Code::out_of_memory);
  } catch (const std::exception& thrown) {
    error = about_task(thrown.what(), Error::Code::other);
  }
  // Every worker may run into the same fatal error, and a signal fails whatever call it meets.
  if ((fatal && stopped_.exchange(true)) || is_cancelled()) error.reset();

  const std::scoped_lock lock(mutex_);
  Entry& entry = waiting_[task];
  entry.error = error;
  entry.end = end;
  progress_ += 1 - entry.progress;
  waiting_bytes_ += kEntryBytes;
  if (task == head_ || fatal) changed_.notify_one();
}

bool Reporter::has_room_for(std::size_t task) const {
  const std::scoped_lock lock(mutex_);
  return waiting_bytes_ < kMostWaitingBytes || (task == head_ && !is_ready());
}

void Reporter::throw_if_stopped() const {
  if (is_stopped()) throw Cancelled();
}

bool Reporter::is_ready() const {
  const auto head = waiting_.find(head_);
  return head != waiting_.end() &&
         (head->second.end != End::not_yet || !head->second.values.empty());
}

bool Reporter::tell_ready() {
  std::unique_lock lock(mutex_);
  if (head_ == tasks_.size()) return false;
  changed_.wait_for(lock, kReportInterval, [&] { return is_ready() || stopped_; });
  if (is_ready()) tell_head(lock);
  status_.progress = progress_ - static_cast<double>(done_elsewhere_);
  lock.unlock();
  events_.on_progress(status_);
  return true;
}

void Reporter::tell_rest() {
  std::unique_lock lock(mutex_);
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    const std::size_t task = head_ = next->first;
    tell_head(lock);
    next = waiting_.upper_bound(task);
  }
}

/// Tells without the lock, since the caller may keep it waiting.
void Reporter::tell_head(std::unique_lock<std::mutex>& lock) {
  const std::size_t task = head_;
  Entry entry;
  if (waiting_[task].end != End::not_yet) {
    entry = std::move(waiting_.extract(head_++).mapped());
    waiting_bytes_ -= kEntryBytes;
  } else {
    entry.values.swap(waiting_[task].values);
  }
  for (const Values& values : entry.values) waiting_bytes_ -= bytes_of(values.measurements);
  lock.unlock();
  tell(task, entry);
  lock.lock();
}

void Reporter::tell(std::size_t task, const Entry& entry) {
  for (const auto& [frame, measurements] : entry.values)
    events_.on_values({frame.file, frame.index, frame.time, frame.place}, measurements);
  if (entry.end == End::done) ++status_.done;
  if (entry.end == End::done_elsewhere) {
    ++done_elsewhere_;
    ++status_.done_before;
    --status_.total;
  }
  if (entry.error) ++status_.failed;
  if (entry.notes.empty() && !entry.error) return;
  const JobFile file = tasks_.file(task);
  for (const std::string& note : entry.notes) events_.on_note(file, note);
  if (entry.error) events_.on_error(file, *entry.error);
}

}  // namespace pixfuse::jobs
