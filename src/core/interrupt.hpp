// How long loops hear that `run_interruptibly` wants them to stop.
#pragma once

#include <chrono>

namespace pixfuse {

inline constexpr std::chrono::milliseconds kInterruptCheckInterval{100};

/// The state of one call of `run_interruptibly`.
class Interruption;

/// That of this thread's work. Null if the work cannot be interrupted.
Interruption* current_interruption() noexcept;

/// While it lives, this thread works for that call, and stops with it.
class InterruptionScope {
 public:
  explicit InterruptionScope(Interruption* interruption) noexcept;
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;
  ~InterruptionScope();

 private:
  Interruption* outer_;
};

/// Whether this thread's work should stop. It takes a few nanoseconds, unless a check is due.
bool is_interrupted() noexcept;

/// Throws what the check threw, if this thread's work should stop.
void stop_if_interrupted();

}  // namespace pixfuse
