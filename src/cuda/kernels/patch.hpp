// Gives a tile that an earlier stage made the border of the next window, so that windows have no
// edge cases.
#pragma once

#include "cuda/kernels/edges.hpp"

namespace pixfuse::cuda::device {

/// The tile holds the pixels from (`Left`, `Top`) up to (`Right`, `Bottom`). The planner has made
/// that enough to include every pixel that the border repeats.
template <int Left, int Top, int Right, int Bottom, class Pixel, class Reach>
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
    using Sample = Either<sizeof(typename Pixel::Sample) == 4, u32, typename Pixel::Sample>;
    const auto pixel_at = [&](int column, int row) {
      return reinterpret_cast<Sample*>(in.from(column * Pixel::kBytes, row).place);
    };
    Sample* pixel = pixel_at(x, y);
    if (edge == Edge::constant) {
      PIXFUSE_UNROLL
      for (int c = 0; c < Pixel::kChannels; ++c)
        pixel[c] = reinterpret_cast<const Sample*>(fill)[c];
      return;
    }
    const Sample* inside = pixel_at(fold_nearby(edge, block.left + x, block.width) - block.left,
                                    fold_nearby(edge, block.top + y, block.height) - block.top);
    PIXFUSE_UNROLL
    for (int c = 0; c < Pixel::kChannels; ++c) pixel[c] = inside[c];
  }
};

}  // namespace pixfuse::cuda::device
