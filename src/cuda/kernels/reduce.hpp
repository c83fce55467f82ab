// The sink of a pass that measures.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// Adds every thread's `sum` to the frame's value. Whole numbers below 2^53 add exactly as doubles,
/// so the order of the blocks does not matter.
template <class Scratch>
PIXFUSE_INLINE void add_to_value(const Block& block, Scratch scratch, u32 sum) {
  u32* of_warp = &scratch.from(0, 0).template at<u32>(0, 0);
  sum = warp_sum(sum);
  if (thread_index() % kLanes == 0) of_warp[thread_index() / kLanes] = sum;
  sync_block();
  if (thread_index() != 0) return;
  PIXFUSE_UNROLL
  for (int warp = 1; warp < kWarps; ++warp) sum += of_warp[warp];
  atomic_add(reinterpret_cast<double*>(block.output()), sum);
}

/// The sum of absolute differences to the right and below, over `Rows`. A thread walks down a strip
/// one chunk wide. A pixel with no such neighbour is compared with itself.
template <class Strips, int Rows>
struct NeighbourDifferences {
  template <class In, class Points, class Scratch>
  PIXFUSE_INLINE void run(const Block& block, In in, Points /*none*/, Scratch scratch) const {
    const int rows = least(Rows, block.bottom());
    u32 sum = 0;
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const int x = Strips::x(strip);
      const int top = Strips::y(strip);
      u32 inside[4];
      u32 has_right[4];
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i) {
        inside[i] = low_bytes(block.right() - x - i * kWordBytes);
        has_right[i] = low_bytes(block.right() - x - i * kWordBytes - 1);
      }

      const auto samples = in.from(x, top);
      Chunk here = samples.template at<Chunk>(0, 0);
      PIXFUSE_UNROLL
      for (int row = 0; row < Strips::kRows; ++row) {
        const int y = top + row;
        if (y >= rows) break;
        const u32 beyond = samples.template at<u32>(kChunkBytes, row);
        const Chunk below = y + 1 < block.bottom() ? samples.template at<Chunk>(0, row + 1) : here;
        PIXFUSE_UNROLL
        for (int i = 0; i < 4; ++i) {
          const u32 word = here.word[i];
          const u32 right = funnel_right(word, i < 3 ? here.word[(i + 1) % 4] : beyond, 8);
          sum = add_differences(word, select_bits(has_right[i], right, word), sum);
          sum = add_differences(word, select_bits(inside[i], below.word[i], word), sum);
        }
        here = below;
      }
    }
    add_to_value(block, scratch, sum);
  }
};

}  // namespace pixfuse::cuda::device
