#include "video/feed.hpp"

#include <algorithm>
#include <utility>

namespace pixfuse::video {
namespace {

/// Enough to ride out a slow key frame.
constexpr std::size_t kAhead = 3;

Feed::Clock::duration as_duration(double seconds) {
  constexpr double kCentury = 3e9;  // damaged times must not overflow the clock
  return std::chrono::duration_cast<Feed::Clock::duration>(
      std::chrono::duration<double>(std::clamp(seconds, -kCentury, kCentury)));
}

}  // namespace

Feed::Feed(std::unique_ptr<Picker> picker, Mode mode)
    : picker_(std::move(picker)), mode_(mode), thread_(&Feed::produce, this) {}

Feed::~Feed() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  picker_->cancel();
  thread_.join();
}

void Feed::produce() {
  std::exception_ptr failure;
  try {
    while (std::optional<Picker::Pick> pick = picker_->next()) {
      if (!offer({std::move(*pick), Clock::now()})) break;
    }
  } catch (...) {
    failure = std::current_exception();
  }
  const Lock lock(mutex_);
  failure_ = failure;
  ended_ = true;
  changed_.notify_all();
}

bool Feed::offer(Entry entry) {
  Lock lock(mutex_);
  if (mode_ == Mode::every) {
    changed_.wait(lock, [&] { return queue_.size() < kAhead || stopping_; });
  } else {
    if (mode_ == Mode::paced) entry.arrival = wait_until_due(lock, entry.picture.time);
    if (started_ && !paused_) dropped_ += std::ssize(queue_);
    queue_.clear();
  }
  if (stopping_) return false;
  queue_.push_back(std::move(entry));
  lock.unlock();
  changed_.notify_all();
  return true;
}

Feed::Clock::time_point Feed::wait_until_due(Lock& lock, double time) {
  while (true) {
    changed_.wait(lock, [&] { return (started_ && !paused_) || stopping_; });
    if (!origin_) origin_ = Clock::now() - as_duration(time);
    const Clock::time_point due = *origin_ + as_duration(time);
    if (stopping_ || Clock::now() >= due) return due;
    changed_.wait_until(lock, due);
  }
}

void Feed::resume() {
  if (started_ && !paused_) return;
  if (paused_) {
    const Clock::duration pause = Clock::now() - *paused_;
    if (origin_) *origin_ += pause;
    if (mode_ == Mode::newest) queue_.clear();
    for (Entry& entry : queue_) entry.arrival += pause;
  }
  started_ = true;
  paused_.reset();
  changed_.notify_all();
}

void Feed::pause() {
  const Lock lock(mutex_);
  if (!paused_) paused_ = Clock::now();
}

bool Feed::wait(double seconds) {
  Lock lock(mutex_);
  resume();
  return changed_.wait_for(lock, as_duration(seconds), [&] { return ready(); });
}

std::optional<Feed::Entry> Feed::take() {
  Lock lock(mutex_);
  resume();
  changed_.wait(lock, [&] { return ready(); });
  if (queue_.empty()) {
    if (failure_) std::rethrow_exception(failure_);
    return std::nullopt;
  }
  Entry entry = std::move(queue_.front());
  queue_.pop_front();
  lock.unlock();
  if (mode_ == Mode::every) changed_.notify_all();
  return entry;
}

std::int64_t Feed::dropped() const {
  const Lock lock(mutex_);
  return dropped_;
}

}  // namespace pixfuse::video
