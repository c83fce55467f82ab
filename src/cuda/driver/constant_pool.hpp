// The memory of constant buffers, which is reused without waiting for the GPU.
//
// A launch records no event, since that would slow every call. Nor can one be recorded when a
// buffer is released, since the caller may have destroyed the stream by then. So a released buffer
// remembers the streams that read it. When a later call brings one of them, an event marks the work
// so far, and once all such events have passed, the memory is free for the next buffer.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/driver/bus.hpp"
#include "cuda/gpu.hpp"

namespace pixfuse::cuda {

/// Safe to share between threads. It must outlive its buffers.
class ConstantPool {
 public:
  /// `allocate` gives memory that `cuMemFree` takes.
  ConstantPool(const Context& context, Bus& bus, std::function<void*(std::int64_t)> allocate)
      : context_(context), bus_(bus), allocate_(std::move(allocate)) {}

  std::shared_ptr<ConstantBuffer> make(std::int64_t bytes);
  /// Frees all released memory, which waits for the GPU. The context must be current.
  void free_released();

 private:
  class Buffer;

  struct Block {
    void* data = nullptr;
    std::int64_t bytes = 0;
    std::vector<std::uint64_t> streams = {};  ///< The IDs of those that read it, and have no event.
    std::vector<std::shared_ptr<void>> events = {};
  };
  using Blocks = std::list<Block>;

  /// An idle block of this size, or none. Frees the others if there are too many.
  Blocks reuse(std::int64_t bytes);
  /// Records an event for the released blocks that the stream has read.
  void mark(Stream stream, std::uint64_t id);
  /// Also moves `arrived_` to `released_`.
  std::unique_lock<std::mutex> lock_released();

  const Context& context_;
  Bus& bus_;
  std::function<void*(std::int64_t)> allocate_;
  /// The driver's own thread releases buffers too, so no CUDA call is made under this lock.
  std::mutex arrived_mutex_;
  Blocks arrived_;
  std::mutex released_mutex_;
  Blocks released_;  ///< The oldest first.
};

}  // namespace pixfuse::cuda
