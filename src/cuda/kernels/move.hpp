// A remap that follows other stages. Those work wherever the host's tables send them, on a part of
// their image that holds every pixel this block needs.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

struct Origins : OriginsData {
  PIXFUSE_INLINE Block upstream_of(const Block& block) const {
    return {block.frames, load(block.table(lefts) + grid_x()),
            load(block.table(tops) + block.grid_row()), width, height};
  }
};

/// A thread walks down a strip one word wide.
template <class Strips>
struct Move : MoveData {
  template <class In, class Points, class Out>
  PIXFUSE_INLINE void run(const Block& block, In in, Points points, Out out) const {
    constexpr int kRows = Strips::kRows;
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const MovedWord moved =
          block.table(words)[grid_x() * Strips::kAcross + strip % Strips::kAcross];
      const int* my_rows = settled(block.table(rows) + block.grid_row() * Strips::kDown * kRows +
                                   (Strips::y(strip) - Strips::kY));
      const auto results = out.from(Strips::x(strip), Strips::y(strip));
      PIXFUSE_UNROLL
      for (int y = 0; y < kRows; ++y) {
        const int row = load(my_rows + y);
        const auto samples = in.from(0, greatest(row, 0));
        const auto word = [&](int i) { return samples.template at<u32>(moved.from[i], 0); };
        const u32 bytes =
            permute(permute(word(0), word(1), moved.order), word(2), moved.order >> 16);
        results.put(0, y,
                    points(Words<1>{select_bits(row < 0 ? 0 : moved.keep, bytes, moved.fill)}));
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
