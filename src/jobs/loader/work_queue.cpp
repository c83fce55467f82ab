#include "jobs/loader/work_queue.hpp"

#include <exception>

#include "jobs/errors.hpp"
#include "pixfuse/interrupt.hpp"

namespace pixfuse::jobs {

struct WorkQueue::Loop {
  std::int64_t count;
  const std::function<void(std::int64_t)>& task;
  std::atomic<std::int64_t> next = 0;
  int workers = 0;
  std::condition_variable is_left = {};
  std::exception_ptr failure = {};
};

WorkQueue::WorkQueue(int threads) {
  threads_.reserve(threads);
  try {
    while (std::ssize(threads_) < threads) threads_.emplace_back([this] { serve(); });
  } catch (const std::exception&) {
    if (threads_.empty()) throw;  // fewer threads only make the work slower
  }
}

void WorkQueue::stop() {
  std::vector<std::jthread> ending;
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  jobs_.clear();
  ending.swap(threads_);  // which are joined once the lock is free
  has_work_.notify_all();
}

void WorkQueue::push(Job job) {
  const std::scoped_lock lock(mutex_);
  if (is_stopped_) return;
  jobs_.push_back(std::move(job));
  has_work_.notify_one();
}

void WorkQueue::serve() {
  std::unique_lock lock(mutex_);
  while (!is_stopped_) {
    if (!loops_.empty()) {
      work_on(*loops_.begin()->second, lock);
    } else if (!jobs_.empty()) {
      Job job = std::move(jobs_.front());
      jobs_.pop_front();
      const std::uint64_t number = started_++;
      lock.unlock();
      job([this, number](std::int64_t count, const auto& task) { run(number, count, task); });
      job = nullptr;
      lock.lock();
    } else {
      has_work_.wait(lock);
    }
  }
}

void WorkQueue::run(std::uint64_t job, std::int64_t count,
                    const std::function<void(std::int64_t)>& task) {
  Loop loop{count, task};
  std::unique_lock lock(mutex_);
  loops_.emplace(job, &loop);
  if (count > 1) has_work_.notify_all();
  work_on(loop, lock);
  loop.is_left.wait(lock, [&] { return loop.workers == 0; });
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void WorkQueue::work_on(Loop& loop, std::unique_lock<std::mutex>& lock) {
  const auto check = [this] {
    if (is_stopped_) throw Cancelled();
  };
  const auto take_items = [&] {
    for (std::int64_t i = loop.next++; i < loop.count; i = loop.next++) {
      check();
      loop.task(i);
    }
  };
  ++loop.workers;
  lock.unlock();
  std::exception_ptr failure;
  try {
    run_interruptibly(take_items, check);
  } catch (...) {
    loop.next = loop.count;
    failure = std::current_exception();
  }
  lock.lock();
  if (!loop.failure) loop.failure = std::move(failure);
  std::erase_if(loops_, [&](const auto& each) { return each.second == &loop; });
  if (--loop.workers == 0) loop.is_left.notify_one();
}

}  // namespace pixfuse::jobs
