// The child of a `fork` has only the thread that called it. A lock that another thread held stays
// locked there for good, and so does a `static` variable that another thread was initialising.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <memory>
#include <new>
#include <string_view>

namespace pixfuse {

/// A mutex that `fork` waits for, so that a child finds it free and what it guards whole.
///
/// It stands for one of a few mutexes that all share. So hold it briefly, and never two at once.
class ForkSafeMutex {
 public:
  void lock() const;
  void unlock() const;
};

/// What `make`, a lambda, gave at the first call. Unlike a `static` variable it takes no lock, so
/// threads that come at once may each call `make`. The value is never destroyed, since other
/// threads may still be running when the process exits.
template <class Make>
const auto& made_once(Make make) {
  using Value = const decltype(make());
  static constinit std::atomic<Value*> kept = nullptr;
  Value* value = kept;
  if (value != nullptr) return *value;
  auto fresh = std::make_unique<Value>(make());
  return kept.compare_exchange_strong(value, fresh.get()) ? *fresh.release() : *value;
}

/// Throws, for an object that a forked child has inherited. `object` is as in `video reader`.
[[noreturn]] void fail_inherited(std::string_view object);

/// The base of a `State` on the heap that has threads, a file or a window of its own.
template <class State>
class OwnedByProcess {
 public:
  /// False in a forked child.
  [[nodiscard]] bool is_own() const { return owner_ == getpid(); }

  /// Throws in a forked child.
  void check_process(std::string_view object) const {
    if (!is_own()) fail_inherited(object);
  }

  /// In a forked child, `delete` leaves the state be. Its destructor would wait for threads that
  /// the child does not have, and close or remove what the parent still uses.
  static void operator delete(OwnedByProcess* base, std::destroying_delete_t) {
    if (base->owner_ != getpid()) return;
    auto* state = static_cast<State*>(base);
    state->~State();
    ::operator delete(state);
  }
  /// These serve `new`, which frees the memory itself if the constructor throws.
  static void* operator new(std::size_t bytes) { return ::operator new(bytes); }
  static void operator delete(void* memory) { ::operator delete(memory); }

 private:
  pid_t owner_ = getpid();
};

/// While it lives, a forked child drops what the stream has buffered. Otherwise the child's `exit`
/// would write those bytes a second time, into the file that its parent is writing.
class UnflushedInChild {
 public:
  explicit UnflushedInChild(std::FILE* stream);
  UnflushedInChild(const UnflushedInChild&) = delete;
  UnflushedInChild& operator=(const UnflushedInChild&) = delete;
  ~UnflushedInChild();

 private:
  std::FILE* stream_;
};

}  // namespace pixfuse
