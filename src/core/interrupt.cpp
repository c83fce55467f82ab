#include "core/interrupt.hpp"

#include <atomic>
#include <ctime>
#include <exception>
#include <thread>
#include <utility>

#include "pixfuse/interrupt.hpp"

namespace pixfuse {
namespace {

thread_local Interruption* interruption_of_thread = nullptr;

/// Right to a few milliseconds, and several times cheaper than `steady_clock`.
std::chrono::nanoseconds coarse_time() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

/// Only the caller's thread runs the check. Those that help it see the outcome.
class Interruption {
 public:
  explicit Interruption(const std::function<void()>& check) : check_(check) {}

  void check_if_due() noexcept {
    if (stopped_ || std::this_thread::get_id() != caller_ || coarse_time() < due_) return;
    try {
      const InterruptionScope outside(nullptr);  // the check may itself call the library
      check_();
    } catch (...) {
      reason_ = std::current_exception();
      stopped_ = true;
    }
    due_ = coarse_time() + kInterruptCheckInterval;
  }

  [[nodiscard]] bool stopped() const { return stopped_; }

  void throw_if_stopped() const {
    if (stopped_) std::rethrow_exception(reason_);
  }

 private:
  const std::function<void()>& check_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::nanoseconds due_ = coarse_time() + kInterruptCheckInterval;
  std::exception_ptr reason_;  ///< Set once, before `stopped_`.
  std::atomic<bool> stopped_ = false;
};

Interruption* current_interruption() noexcept { return interruption_of_thread; }

InterruptionScope::InterruptionScope(Interruption* interruption) noexcept
    : outer_(std::exchange(interruption_of_thread, interruption)) {}

InterruptionScope::~InterruptionScope() { interruption_of_thread = outer_; }

bool is_interrupted() noexcept {
  Interruption* interruption = interruption_of_thread;
  if (interruption == nullptr) return false;
  interruption->check_if_due();
  return interruption->stopped();
}

void stop_if_interrupted() {
  if (is_interrupted()) interruption_of_thread->throw_if_stopped();
}

void run_interruptibly(const std::function<void()>& work, const std::function<void()>& check) {
  Interruption interruption(check);
  const InterruptionScope scope(&interruption);
  try {
    work();
  } catch (...) {
    interruption.throw_if_stopped();  // it outranks any error that the work met meanwhile
    throw;
  }
  interruption.throw_if_stopped();
}

}  // namespace pixfuse
