// The source and the sink for images whose channels lie in planes. A thread walks down a strip one
// pixel wide. `Pixel`'s samples are unsigned integers of the right size.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// Calls `move(stored, in_tile)` for each sample of the strips that lies in the image.
template <class Strips, int Slot, class Pixel, class Tile, class Move>
PIXFUSE_INLINE void for_each_in_planes(const Block& block, int rows, Tile tile, Move move) {
  using T = typename Pixel::Sample;
  const Stored image = block.stored(Slot);
  PIXFUSE_KEEP_LOOP
  for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
    const int x = block.left + Pixel::pixel_at(Strips::x(strip));
    if (x < 0 || x >= block.width) continue;
    const auto pixels = tile.from(Strips::x(strip), Strips::y(strip));
    PIXFUSE_UNROLL
    for (int row = 0; row < Strips::kRows; ++row) {
      const int y = Strips::y(strip) + row;
      if (y < -block.top || y >= least(rows, block.bottom())) continue;
      PIXFUSE_UNROLL
      for (int c = 0; c < Pixel::kChannels; ++c) {
        move(image.row<T>(c * block.height + block.top + y) + x,
             pixels.template at<T>(c * sizeof(T), row));
      }
    }
  }
}

template <class Strips, int Slot, class Pixel>
struct ReadPlanes {
  template <class Out>
  PIXFUSE_INLINE void run(const Block& block, Out out) const {
    for_each_in_planes<Strips, Slot, Pixel>(
        block, block.height, out, [](auto* stored, auto& sample) { sample = load(stored); });
  }
};

template <class Strips, int Slot, class Pixel, int Rows>
struct StorePlanes {
  template <class In>
  PIXFUSE_INLINE void run(const Block& block, In in) const {
    sync_block();
    for_each_in_planes<Strips, Slot, Pixel>(block, Rows, in,
                                            [](auto* stored, auto& sample) { *stored = sample; });
  }
};

}  // namespace pixfuse::cuda::device
