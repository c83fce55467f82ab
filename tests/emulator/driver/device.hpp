// The state behind the stand-in for the CUDA driver.
//
// Work is as late as CUDA allows: nothing runs until something waits for it. So a missing wait
// gives wrong bytes, and memory that is freed too early ends the program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cuda/driver/api.hpp"
#include "emulator/driver/controls.hpp"

namespace pixfuse::test {

using Work = std::function<void()>;

void require(bool holds, const char* what);

/// A CUDA graph. An executable one is a copy.
struct Captured {
  std::vector<Work> work;
  std::vector<std::shared_ptr<void>> user_objects;
};

class Queue {
 public:
  void push(Work work);
  /// Runs what had been pushed when `mark` was taken.
  void run_until(std::int64_t mark);
  void run_all() { run_until(mark()); }
  [[nodiscard]] std::int64_t mark() const { return done_ + std::ssize(pending_); }
  [[nodiscard]] bool has_reached(std::int64_t mark) const { return done_ >= mark; }
  [[nodiscard]] bool is_busy() const { return !pending_.empty(); }

  /// While it is there, it takes the work instead.
  std::optional<Captured> capture;

 private:
  std::deque<Work> pending_;
  std::int64_t done_ = 0;
};

struct Block {
  std::size_t size;
  cuda::MemoryType type;
  std::uint64_t number;
  int gpu;
};

class StandIn {
 public:
  static StandIn& get();

  Queue& queue(Stream stream) { return queues_[stream]; }
  void enqueue(Stream stream, Work work);
  /// But for the streams that are being captured.
  void run_all();

  /// Null if there is no room.
  void* allocate(std::size_t size, cuda::MemoryType type, int gpu);
  void free(void* data);
  void add(const void* data, std::size_t size, cuda::MemoryType type, int gpu);
  void remove(const void* data);
  /// The block that holds this address, if any.
  [[nodiscard]] const Block* find(const void* address) const;
  /// Whether a range that starts in a block also ends in it.
  [[nodiscard]] bool fits(const void* data, std::size_t size) const;

  /// False for a range that the driver would refuse.
  bool copy(void* to, const void* from, std::size_t size, Stream stream);

  void log(const char* verb, const void* about);
  std::string take_log();

 private:
  std::optional<std::string> log_;
  std::map<Stream, Queue> queues_;
  std::map<const void*, Block> blocks_;
  std::uint64_t numbers_ = 0;
};

}  // namespace pixfuse::test
