#include "core/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "core/cores.hpp"
#include "core/interrupt.hpp"

namespace pixfuse {
namespace {

/// Waking a thread takes about as long as its share of a light pass, so a wait begins awake.
template <class Condition>
void poll_briefly(Condition done) {
  constexpr std::chrono::microseconds kPatience{100};
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!done() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

// Never destroyed: other threads may still be running when the process exits.
std::atomic<ThreadPool*> shared_pool = nullptr;

}  // namespace

/// One call of `run`. It lives on the caller's stack.
class ThreadPool::Loop {
 public:
  Loop(std::int64_t count, const std::function<void(std::int64_t)>& task)
      : count_(count), task_(task) {}

  void work() noexcept {
    const InterruptionScope scope(interruption_);
    for (std::int64_t index = next_++; index < count_; index = next_++) {
      try {
        task_(index);
      } catch (...) {
        next_ = count_;
        const std::scoped_lock lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
      }
    }
  }

  void expect_helper() { ++helpers_; }

  void lose_helper() {
    if (--helpers_ > 0) return;
    // Notifies under the lock, because the caller destroys the loop as soon as it has that.
    const std::scoped_lock lock(mutex_);
    finished_ = true;
    changed_.notify_one();
  }

  /// Waits until no task is running, and rethrows the first exception.
  void finish() {
    if (--helpers_ > 0) {
      poll_briefly([&] { return finished_.load(); });
      std::unique_lock lock(mutex_);
      while (!changed_.wait_for(lock, kInterruptCheckInterval, [&] { return finished_.load(); })) {
        lock.unlock();
        is_interrupted();  // only this thread can ask, on behalf of the helpers
        lock.lock();
      }
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::int64_t count_;
  const std::function<void(std::int64_t)>& task_;
  Interruption* interruption_ = current_interruption();  ///< The caller's.
  std::atomic<std::int64_t> next_ = 0;
  std::atomic<int> helpers_ = 1;  ///< The caller counts as one until it calls `finish`.
  std::atomic<bool> finished_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::exception_ptr failure_;
};

class ThreadPool::Helper {
 public:
  Helper() = default;
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;

  ~Helper() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    invited_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

  /// Whether it was idle, and so will join the loop unless that is withdrawn first.
  bool invite(Loop& loop) {
    if (busy_.exchange(true)) return false;
    {
      const std::scoped_lock lock(mutex_);
      if (!thread_.joinable() && !start()) {
        busy_ = false;
        return false;
      }
      loop.expect_helper();
      invitation_ = &loop;
    }
    invited_.notify_one();
    return true;
  }

  void withdraw(Loop& loop) {
    Loop* expected = &loop;
    if (invitation_.compare_exchange_strong(expected, nullptr)) leave(loop);
  }

 private:
  /// A system that refuses threads only makes the work slower.
  bool start() noexcept {
    try {
      thread_ = std::thread([this] { serve(); });
    } catch (const std::exception&) {
      return false;
    }
    return true;
  }

  void serve() {
    const auto called = [&] { return invitation_ != nullptr || stopping_; };
    while (!stopping_) {
      poll_briefly(called);
      if (!called()) {
        std::unique_lock lock(mutex_);
        invited_.wait(lock, called);
      }
      if (Loop* loop = invitation_.exchange(nullptr)) {
        loop->work();
        leave(*loop);
      }
    }
  }

  void leave(Loop& loop) {
    busy_ = false;
    loop.lose_helper();
  }

  std::atomic<bool> busy_ = false;  ///< From an invitation until it is done or withdrawn.
  std::atomic<Loop*> invitation_ = nullptr;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::condition_variable invited_;
  std::thread thread_;
};

ThreadPool::ThreadPool(int threads) {
  for (int i = 1; i < threads; ++i) helpers_.push_back(std::make_unique<Helper>());
}

ThreadPool::~ThreadPool() = default;

ThreadPool& ThreadPool::shared() {
  ThreadPool* pool = shared_pool;
  if (pool != nullptr) return *pool;

  // A child has none of the helpers, and may have their locks held, so it abandons the pool.
  // Registering twice is harmless; a lock to prevent it could itself be held across a fork.
  static std::atomic<bool> registered = false;
  if (!registered) pthread_atfork(nullptr, nullptr, [] { shared_pool = nullptr; });
  registered = true;

  auto fresh = std::make_unique<ThreadPool>(usable_cores());
  return shared_pool.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
}

int ThreadPool::threads(int limit) const {
  const int all = static_cast<int>(helpers_.size()) + 1;
  return limit > 0 ? std::min(limit, all) : all;
}

void ThreadPool::run(std::int64_t count, int limit, const std::function<void(std::int64_t)>& task) {
  Loop loop(count, task);
  std::int64_t wanted = std::min<std::int64_t>(threads(limit), count) - 1;
  auto asked = helpers_.begin();
  for (; wanted > 0 && asked != helpers_.end(); ++asked) wanted -= (*asked)->invite(loop) ? 1 : 0;
  loop.work();
  std::for_each(helpers_.begin(), asked, [&](const auto& helper) { helper->withdraw(loop); });
  loop.finish();
}

int available_threads() { return ThreadPool::shared().threads(); }

void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task) {
  ThreadPool::shared().run(count, threads, task);
}

}  // namespace pixfuse
