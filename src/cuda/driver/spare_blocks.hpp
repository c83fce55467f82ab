// Device or pinned memory that was released, kept for the next request of the same size. The driver
// takes about as long to map and unmap an image as a pipeline takes to process it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <mutex>
#include <vector>

namespace pixfuse::cuda {

/// Calls no driver function: the caller frees what it is handed back.
class SpareBlocks {
 public:
  explicit SpareBlocks(std::int64_t most_bytes) : most_bytes_(most_bytes) {}

  /// Null if there is none of this size. Work may have been using a block when it was kept, so this
  /// calls `wait` for the device. One wait clears all the blocks that were kept before it. So
  /// rather than wait for fewer than `least_per_wait` blocks, this gives null too.
  template <class Wait>
  void* take(std::int64_t bytes, Wait wait, std::int64_t least_per_wait = 1) {
    std::unique_lock lock(mutex_);
    auto block = std::ranges::find(blocks_, bytes, &Block::bytes);
    while (block != blocks_.end() && block->number > cleared_) {
      if (std::ranges::count(blocks_, bytes, &Block::bytes) < least_per_wait) return nullptr;
      const std::uint64_t newest = kept_;
      lock.unlock();
      wait();
      lock.lock();
      cleared_ = std::max(cleared_, newest);
      block = std::ranges::find(blocks_, bytes, &Block::bytes);
    }
    if (block == blocks_.end()) return nullptr;
    void* data = block->data;
    held_bytes_ -= bytes;
    blocks_.erase(block);
    return data;
  }

  /// Returns those that there is no room for, the oldest first. Work may still be using them.
  /// A block that is known to be idle needs no wait when it is taken.
  std::vector<void*> keep(void* data, std::int64_t bytes, bool is_idle = false) {
    if (bytes > most_bytes_) return {data};
    const std::lock_guard lock(mutex_);
    blocks_.push_back({data, bytes, is_idle ? 0 : ++kept_});
    held_bytes_ += bytes;
    return shrink(kMostBlocks);
  }

  std::vector<void*> take_all() {
    const std::lock_guard lock(mutex_);
    return shrink(0);
  }

 private:
  static constexpr std::size_t kMostBlocks = 1024;

  struct Block {
    void* data;
    std::int64_t bytes;
    std::uint64_t number;
  };

  std::vector<void*> shrink(std::size_t most_blocks) {
    std::vector<void*> dropped;
    for (; held_bytes_ > most_bytes_ || blocks_.size() > most_blocks; blocks_.pop_front()) {
      dropped.push_back(blocks_.front().data);
      held_bytes_ -= blocks_.front().bytes;
    }
    return dropped;
  }

  const std::int64_t most_bytes_;
  std::mutex mutex_;
  std::list<Block> blocks_;  ///< The oldest first.
  std::int64_t held_bytes_ = 0;
  std::uint64_t kept_ = 0;
  std::uint64_t cleared_ = 0;  ///< No work uses the blocks up to this number.
};

}  // namespace pixfuse::cuda
