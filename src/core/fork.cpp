#include "core/fork.hpp"

#include <pthread.h>
#include <stdio_ext.h>

#include <array>
#include <cstdint>
#include <mutex>
#include <vector>

#include "core/fail.hpp"

namespace pixfuse {
namespace {

/// Their number is prime, so that aligned addresses spread over all of them.
constinit std::array<std::mutex, 13> fork_mutexes;

std::mutex& mutex_for(const ForkSafeMutex* user) {
  return fork_mutexes[reinterpret_cast<std::uintptr_t>(user) % fork_mutexes.size()];
}

constinit ForkSafeMutex streams_mutex;
/// Never destroyed: a static object may own a stream.
constinit std::vector<std::FILE*>* unflushed_streams = nullptr;

void lock_before_fork() {
  for (std::mutex& mutex : fork_mutexes) mutex.lock();
}

void unlock_after_fork() {
  for (std::mutex& mutex : fork_mutexes) mutex.unlock();
}

void begin_child() {
  unlock_after_fork();
  if (unflushed_streams == nullptr) return;
  for (std::FILE* stream : *unflushed_streams) __fpurge(stream);
}

[[gnu::constructor]] void register_fork_handlers() {
  pthread_atfork(lock_before_fork, unlock_after_fork, begin_child);
}

}  // namespace

void ForkSafeMutex::lock() const { mutex_for(this).lock(); }
void ForkSafeMutex::unlock() const { mutex_for(this).unlock(); }

void fail_inherited(std::string_view object) {
  fail(Category::argument, "this ", object,
       " was opened before the process forked, and works only in the parent; open another in the "
       "child");
}

UnflushedInChild::UnflushedInChild(std::FILE* stream) : stream_(stream) {
  const std::scoped_lock lock(streams_mutex);
  if (unflushed_streams == nullptr) unflushed_streams = new std::vector<std::FILE*>;
  unflushed_streams->push_back(stream);
}

UnflushedInChild::~UnflushedInChild() {
  const std::scoped_lock lock(streams_mutex);
  std::erase(*unflushed_streams, stream_);
}

}  // namespace pixfuse
