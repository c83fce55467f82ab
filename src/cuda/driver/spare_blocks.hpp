// Device memory that was released, kept for the next request of the same size. The driver takes
// about as long to map and unmap an image as a pipeline takes to process it.
#pragma once

#include <cstdint>
#include <list>
#include <mutex>
#include <vector>

namespace pixfuse::cuda {

/// Calls no driver function: the caller frees what it is handed back.
class SpareBlocks {
 public:
  explicit SpareBlocks(std::int64_t most_bytes) : most_bytes_(most_bytes) {}

  /// Null if there is none of this size.
  void* take(std::int64_t bytes) {
    const std::lock_guard lock(mutex_);
    for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
      if (block->bytes != bytes) continue;
      void* data = block->data;
      held_bytes_ -= bytes;
      blocks_.erase(block);
      return data;
    }
    return nullptr;
  }

  /// No work may still use the block. Returns those that there is no room for, the oldest first.
  std::vector<void*> keep(void* data, std::int64_t bytes) {
    if (bytes > most_bytes_) return {data};
    const std::lock_guard lock(mutex_);
    blocks_.push_front({data, bytes});
    held_bytes_ += bytes;
    return shrink(kMostBlocks);
  }

  std::vector<void*> take_all() {
    const std::lock_guard lock(mutex_);
    return shrink(0);
  }

 private:
  static constexpr std::size_t kMostBlocks = 256;

  struct Block {
    void* data;
    std::int64_t bytes;
  };

  std::vector<void*> shrink(std::size_t most_blocks) {
    std::vector<void*> dropped;
    for (; held_bytes_ > most_bytes_ || blocks_.size() > most_blocks; blocks_.pop_back()) {
      dropped.push_back(blocks_.back().data);
      held_bytes_ -= blocks_.back().bytes;
    }
    return dropped;
  }

  const std::int64_t most_bytes_;
  std::mutex mutex_;
  std::list<Block> blocks_;  ///< The newest first.
  std::int64_t held_bytes_ = 0;
};

}  // namespace pixfuse::cuda
