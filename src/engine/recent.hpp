#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <utility>

#include "core/fork.hpp"

namespace pixfuse {

/// A cache that drops the least recently used. Safe to share between threads.
template <class Key, class Value, std::size_t kCapacity>
class Recent {
 public:
  /// `make` gives a value and its size in bytes. It is called without holding the lock, so that one
  /// slow value does not hold up the others. The cache then keeps at most `most_bytes`, which may
  /// leave the new value out.
  template <class Make>
  Value get(const Key& key, std::int64_t most_bytes, Make make) {
    Entries spare;  // made, and destroyed, outside the lock
    std::unique_lock lock(mutex_);
    if (bring_to_front(key)) return entries_.front().value;
    lock.unlock();
    auto [value, bytes] = make();
    if (bytes > most_bytes) return value;
    spare.push_back({key, std::move(value), bytes});
    lock.lock();
    if (!bring_to_front(key)) {
      entries_.splice(entries_.begin(), spare);
      bytes_ += bytes;
    }
    Value kept = entries_.front().value;
    evict(most_bytes, spare);
    return kept;
  }

  bool contains(const Key& key) {
    const std::scoped_lock lock(mutex_);
    return bring_to_front(key);
  }

  void shrink_to(std::int64_t most_bytes) {
    Entries spare;
    const std::scoped_lock lock(mutex_);
    evict(most_bytes, spare);
  }

 private:
  struct Entry {
    Key key;
    Value value;
    std::int64_t bytes;
  };
  using Entries = std::list<Entry>;

  bool bring_to_front(const Key& key) {
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end()) return false;
    entries_.splice(entries_.begin(), entries_, found);
    return true;
  }

  void evict(std::int64_t most_bytes, Entries& evicted) {
    while (entries_.size() > kCapacity || bytes_ > most_bytes) {
      bytes_ -= entries_.back().bytes;
      evicted.splice(evicted.end(), entries_, --entries_.end());
    }
  }

  ForkSafeMutex mutex_;
  Entries entries_;
  std::int64_t bytes_ = 0;
};

}  // namespace pixfuse
