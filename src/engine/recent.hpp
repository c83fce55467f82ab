#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <mutex>
#include <utility>

namespace pixfuse {

/// Remembers the values for the few keys that were used last. Safe to share between threads.
template <class Key, class Value, std::size_t kCapacity>
class Recent {
 public:
  /// Calls `make` without holding the lock, so that one slow value does not hold up the others.
  template <class Make>
  Value get(const Key& key, Make make) {
    std::list<std::pair<Key, Value>> spare;  // made, and destroyed, outside the lock
    std::unique_lock lock(mutex_);
    if (!bring_to_front(key)) {
      lock.unlock();
      spare.emplace_back(key, make());
      lock.lock();
      if (!bring_to_front(key)) entries_.splice(entries_.begin(), spare);
      if (entries_.size() > kCapacity) spare.splice(spare.end(), entries_, --entries_.end());
    }
    return entries_.front().second;
  }

 private:
  bool bring_to_front(const Key& key) {
    const auto found = std::find_if(entries_.begin(), entries_.end(),
                                    [&](const auto& entry) { return entry.first == key; });
    if (found == entries_.end()) return false;
    entries_.splice(entries_.begin(), entries_, found);
    return true;
  }

  std::mutex mutex_;
  std::list<std::pair<Key, Value>> entries_;
};

}  // namespace pixfuse
