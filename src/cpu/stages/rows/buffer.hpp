#pragma once

#include "core/limits.hpp"
#include "core/memory.hpp"
#include "cpu/kernels/numbers.hpp"

namespace pixfuse::cpu {

/// Aligned scratch memory, with room at its end for a kernel to treat a short run as a long one.
/// It only ever grows, so after its first strips a stage allocates nothing.
template <class T>
class Buffer {
 public:
  /// Makes room for `count` elements. What it held may be lost.
  T* reserve(Index count) {
    constexpr Index kSlackBytes = kLeastRun * kMaxChannels * sizeof(f64);
    if (count > capacity_) {
      memory_.reset();  // first, so that the two are never held together
      capacity_ = 0;
      memory_ = allocate_host(count * Index{sizeof(T)} + kSlackBytes);
      capacity_ = count;
    }
    return data();
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.get()); }

 private:
  Memory memory_;
  Index capacity_ = 0;
};

}  // namespace pixfuse::cpu
