#pragma once

#include <algorithm>

#include "core/numbers.hpp"
#include "cpu/stages/rows/buffer.hpp"

namespace pixfuse::cpu {

/// Memory for a few rows, in which each new row takes the place of the oldest.
template <class T>
class Ring {
 public:
  void reserve(Index rows, Index count) {
    rows_ = rows;
    next_ = 0;
    // An odd number of cache lines, so that the rows of a column do not compete for one cache set.
    pitch_ = round_up(std::max(count, kLeastPitch), kLeastRun);
    if (pitch_ / kLine % 2 == 0) pitch_ += kLine;
    memory_.reserve(rows * pitch_);
  }

  /// The next row in turn, round and round.
  T* advance() {
    T* row = at(next_);
    next_ = next_ + 1 < rows_ ? next_ + 1 : 0;
    return row;
  }

  [[nodiscard]] T* at(Index slot) const { return memory_.data() + slot * pitch_; }

 private:
  static constexpr Index kLine = kCacheLine / sizeof(T);
  /// A short run of any kind of number must not spill into the next row.
  static constexpr Index kLeastPitch = kLeastRun * sizeof(f64) / sizeof(T);

  Buffer<T> memory_;
  Index rows_ = 1;
  Index pitch_ = 0;
  Index next_ = 0;
};

}  // namespace pixfuse::cpu
