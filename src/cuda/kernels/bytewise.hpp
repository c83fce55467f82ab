// The points of `u8` tiles that can work on packed words without knowing where a pixel starts.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// Leaves the work to the stage's points.
struct FirstAlone {
  template <int N>
  PIXFUSE_INLINE Words<N> operator()(Words<N> a, Words<N> /*b*/) const {
    return a;
  }
};

/// 255 where `a - b` reaches a bound. Each difference gets 16 bits, and the verdict is their top
/// one.
struct Exceeds : ExceedsData {
  PIXFUSE_INLINE Words<1> operator()(Words<1> a, Words<1> b) const {
    const auto halves = [&](u32 selector) {
      return permute(a.word[0], 0, selector) + lift - permute(b.word[0], 0, selector);
    };
    return {permute(halves(0x4140), halves(0x4342), 0xfdb9)};
  }
};

/// A thread walks down a strip one word wide.
template <class Strips>
struct Bytewise {
  template <class Rule, class InA, class InB, class Points, class Out>
  PIXFUSE_INLINE void run(const Block& /*block*/, const Rule& rule, InA in_a, InB in_b,
                          Points points, Out out) const {
    using Input = Words<Points::kRatio>;
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const auto a = in_a.from(Strips::x(strip) * Points::kRatio, Strips::y(strip));
      const auto b = in_b.from(Strips::x(strip) * Points::kRatio, Strips::y(strip));
      const auto results = out.from(Strips::x(strip), Strips::y(strip));
      PIXFUSE_UNROLL
      for (int y = 0; y < Strips::kRows; ++y) {
        results.put(0, y, points(rule(a.template at<Input>(0, y), b.template at<Input>(0, y))));
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
