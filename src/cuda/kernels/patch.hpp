// Gives a tile that an earlier stage made the border of the next window, so that windows have no
// edge cases.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// The position in `[begin, end)` that stands for `position`. Not for `Edge::constant`.
PIXFUSE_INLINE int fold_inside(Edge edge, int position, int begin, int end) {
  if (edge == Edge::replicate || end - begin == 1) return least(greatest(position, begin), end - 1);
  const int repeat = edge == Edge::symmetric ? 1 : 0;
  PIXFUSE_KEEP_LOOP
  while (position < begin || position >= end) {
    position = position < begin ? 2 * begin - repeat - position : 2 * (end - 1) + repeat - position;
  }
  return position;
}

/// The tile holds the pixels from (`Left`, `Top`) up to (`Right`, `Bottom`). The planner has made
/// that enough to include every pixel that the border repeats.
template <int Left, int Top, int Right, int Bottom, int Channels, class Reach>
struct Patch : PatchData {
  template <class In>
  PIXFUSE_INLINE void run(const Block& block, In in) const {
    // The rows and columns outside the image that the tile holds and the window reaches.
    const int left = least(greatest(-Left - block.left, 0), Reach::kLeft);
    const int above = least(greatest(-Top - block.top, 0), Reach::kTop);
    const int right = least(greatest(Right - block.right(), 0), Reach::kRight);
    const int below = least(greatest(Bottom - block.bottom(), 0), Reach::kBottom);
    if ((left | above | right | below) == 0) return;
    sync_block();

    const int first_x = greatest(Left, -block.left);
    const int first_y = greatest(Top, -block.top);
    const int width = least(Right, block.right()) - first_x;
    const int height = least(Bottom, block.bottom()) - first_y;

    // Whole rows above and below come first, then the ends of the rows between.
    const u32 row_length = left + width + right;
    const u32 in_whole_rows = (above + below) * row_length;
    const u32 count = in_whole_rows + (left + right) * height;
    PIXFUSE_KEEP_LOOP
    for (u32 i = thread_index(); i < count; i += kThreads) {
      const bool whole = i < in_whole_rows;
      const u32 index = whole ? i : i - in_whole_rows;
      const u32 length = whole ? row_length : left + right;
      int x = static_cast<int>(index % length) - left;
      int y = static_cast<int>(index / length);
      if (whole) {
        y += y < above ? -above : height - above;
      } else if (x >= 0) {
        x += width;
      }
      patch_pixel(block, in, first_x + x, first_y + y);
    }
  }

 private:
  template <class In>
  PIXFUSE_INLINE void patch_pixel(const Block& block, In in, int x, int y) const {
    u8* pixel = in.from(x * Channels, y).place;
    if (edge == Edge::constant) {
      PIXFUSE_UNROLL
      for (int c = 0; c < Channels; ++c) pixel[c] = fill >> 8 * c;
      return;
    }
    const u8* inside = in.from(fold_inside(edge, x, -block.left, block.right()) * Channels,
                               fold_inside(edge, y, -block.top, block.bottom()))
                           .place;
    PIXFUSE_UNROLL
    for (int c = 0; c < Channels; ++c) pixel[c] = inside[c];
  }
};

}  // namespace pixfuse::cuda::device
