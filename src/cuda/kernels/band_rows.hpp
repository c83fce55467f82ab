// A lane's way along a stored row, for banded_resample.hpp. Four lanes share the row, and each
// `take` gives this one its 8 of the next 32 bytes.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

class AlignedRow {
 public:
  PIXFUSE_INLINE AlignedRow(const u8* first, int /*bytes_left*/)
      : next_(reinterpret_cast<const Words<2>*>(first)) {}

  PIXFUSE_INLINE Words<2> take() {
    const Words<2> bytes = load(next_);
    next_ += 4;
    return bytes;
  }

 private:
  const Words<2>* next_;
};

/// A lane's bytes lie in two aligned eights. A shuffle from its neighbour would save one of the
/// loads, but costs more in registers than it gains.
class UnalignedRow {
 public:
  PIXFUSE_INLINE UnalignedRow(const u8* first, int /*bytes_left*/) : next_(first) {}

  PIXFUSE_INLINE Words<2> take() {
    const u32 skew = skew_of(next_) % 8;
    const auto* eights = reinterpret_cast<const Words<2>*>(next_ - skew);
    const Words<2> low = load(eights);
    const Words<2> high = load(eights + 1);
    next_ = settled(next_ + 32);  // or the compiler would keep the skew in a register of its own
    const bool late = skew >= kWordBytes;
    const u32 middle = late ? high.word[0] : low.word[1];
    return {funnel_right(late ? low.word[1] : low.word[0], middle, 8 * skew),
            funnel_right(middle, late ? high.word[1] : high.word[0], 8 * skew)};
  }

 private:
  const u8* next_;
};

/// What lies outside the row has no weight.
class EdgeRow {
 public:
  PIXFUSE_INLINE EdgeRow(const u8* first, int bytes_left) : next_(first), left_(bytes_left) {}

  PIXFUSE_INLINE Words<2> take() {
    const auto byte = [&](int i) -> u32 { return i < left_ ? load(next_ + i) : 0; };
    const Words<2> bytes{pack_bytes<0>(byte(0), byte(1), byte(2), byte(3)),
                         pack_bytes<0>(byte(4), byte(5), byte(6), byte(7))};
    next_ += 32;
    left_ -= 32;
    return bytes;
  }

 private:
  const u8* next_;
  int left_;
};

}  // namespace pixfuse::cuda::device
