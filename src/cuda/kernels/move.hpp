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

/// A thread walks down a strip one word wide. `Rows` of the result are needed. `Step` is -1 if
/// they are flipped, and otherwise 1. A word's bytes come from at most `Sources` words.
template <class Strips, int Rows, int Step, int Sources>
struct Move : MoveData {
  template <class In, class Points, class Out>
  PIXFUSE_INLINE void run(const Block& block, In in, Points points, Out out) const {
    constexpr int kRows = Strips::kRows;
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const MovedWord moved =
          block.table(words)[grid_x() * Strips::kAcross + Strips::column(strip)];
      const int* my_rows = settled(block.table(rows) +
                                   (block.grid_row() * Strips::kDown + Strips::row(strip)) * kRows);
      const auto results = out.from(Strips::x(strip), Strips::y(strip));
      const auto move_row = [&](int y, int row, int offset, u32 keep) {
        const auto word = [&](int i) {
          return in.from(moved.from[i], row).template at<u32>(0, offset);
        };
        u32 bytes = word(0);
        if constexpr (Sources > 1) bytes = permute(bytes, word(1), moved.order);
        if constexpr (Sources > 2) bytes = permute(bytes, word(2), moved.order >> 16);
        results.put(0, y, points(Words<1>{select_bits(keep, bytes, moved.fill)}));
      };

      // No two neighbours come from more than a row apart, so the ends tell if all are in step.
      constexpr int kInLast = Rows - (Strips::kDown - 1) * kRows;
      const int count = Strips::row(strip) == Strips::kDown - 1 ? kInLast : kRows;
      const int first = load(my_rows);
      const int last = load(my_rows + count - 1);
      if (least(first, last) >= 0 && last - first == Step * (count - 1)) {
        PIXFUSE_UNROLL
        for (int y = 0; y < kRows; ++y) {
          if (y < kInLast || y < count) move_row(y, first, Step * y, moved.keep);
        }
        continue;
      }
      PIXFUSE_KEEP_LOOP
      for (int y = 0; y < kRows; ++y) {
        const int row = load(my_rows + y);
        move_row(y, greatest(row, 0), 0, row < 0 ? 0 : moved.keep);
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
