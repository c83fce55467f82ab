#include "video/drain.hpp"

#include <utility>

namespace pixfuse::video {
namespace {

constexpr std::size_t kBehind = 4;

}  // namespace

Drain::Drain(std::unique_ptr<Encoder> encoder) : encoder_(std::move(encoder)) {
  collect_notes();
  thread_ = std::thread(&Drain::consume, this);
}

Drain::~Drain() {
  {
    const Lock lock(mutex_);
    queue_.clear();
  }
  stop();
}

void Drain::put(Picture picture) {
  Lock lock(mutex_);
  changed_.wait(lock, [&] { return queue_.size() < kBehind || failure_; });
  if (failure_) std::rethrow_exception(failure_);
  queue_.push_back(std::move(picture));
  lock.unlock();
  changed_.notify_all();
}

void Drain::finish(bool whole) {
  stop();
  if (failure_) std::rethrow_exception(failure_);
  encoder_->finish(whole);
  collect_notes();
}

std::vector<std::string> Drain::notes() const {
  const Lock lock(mutex_);
  return notes_;
}

void Drain::consume() {
  try {
    while (true) {
      Lock lock(mutex_);
      changed_.wait(lock, [&] { return !queue_.empty() || closed_; });
      if (queue_.empty()) return;
      const Picture picture = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      changed_.notify_all();
      encoder_->write(picture);
      collect_notes();
    }
  } catch (...) {
    const Lock lock(mutex_);
    failure_ = std::current_exception();
    changed_.notify_all();
  }
}

void Drain::stop() {
  {
    const Lock lock(mutex_);
    closed_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Drain::collect_notes() {
  for (std::string& note : encoder_->take_notes()) {
    const Lock lock(mutex_);
    notes_.push_back(std::move(note));
  }
}

}  // namespace pixfuse::video
