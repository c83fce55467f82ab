// `Term::neighbour_differences` for `u8`, on packed words.
#pragma once

#include "cuda/kernels/totals.hpp"

namespace pixfuse::cuda::device {

/// The sum of absolute differences to the right and below, over `Rows`. A thread walks down a strip
/// one chunk wide. A pixel with no such neighbour is compared with itself.
template <class Strips, int Slot, int Rows>
struct NeighbourDifferences {
  template <class In, class Scratch>
  PIXFUSE_INLINE void run(const Block& block, In in, Scratch scratch) const {
    const bool inside = block.right() > Strips::kAcross * kChunkBytes && block.bottom() > Rows;
    sync_block();
    const u32 sum = inside ? sum_strips<true>(block, in) : sum_strips<false>(block, in);
    add_over_block(block.stored(Slot).row<Total>(0), i64{warp_sum(sum)},
                   scratch.template as<u64>());
  }

 private:
  /// With `Inside`, every pixel of the block has both neighbours.
  template <bool Inside, class In>
  static PIXFUSE_INLINE u32 sum_strips(const Block& block, In in) {
    const int rows = Inside ? Rows : least(Rows, block.bottom());
    u32 sum = 0;
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const int x = Strips::x(strip);
      const int top = Strips::y(strip);
      u32 inside[4];
      u32 has_right[4];
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i) {
        inside[i] = Inside ? ~0U : low_bytes(block.right() - x - i * kWordBytes);
        has_right[i] = Inside ? ~0U : low_bytes(block.right() - x - i * kWordBytes - 1);
      }

      const auto samples = in.from(x, top);
      Chunk here = samples.template at<Chunk>(0, 0);
      PIXFUSE_UNROLL
      for (int row = 0; row < Strips::kRows; ++row) {
        const int y = top + row;
        if (y >= rows) break;
        const u32 beyond = samples.template at<u32>(kChunkBytes, row);
        const bool has_below = Inside || y + 1 < block.bottom();
        const Chunk below = has_below ? samples.template at<Chunk>(0, row + 1) : here;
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
    return sum;
  }
};

}  // namespace pixfuse::cuda::device
