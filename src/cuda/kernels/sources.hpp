// Where the frames of a launch lie, if each may have a size of its own.
#pragma once

#include "cuda/kernels/block.hpp"
#include "cuda/kernels/numbers.hpp"
#include "primitives/scalar/fitting.hpp"

namespace pixfuse::cuda::device {

/// Frames of one size, in a slot.
template <int Slot>
struct StoredFrames : StoredFramesData {
  PIXFUSE_INLINE SourceFrame frame(const Block& block, int /*pixel_bytes*/) const {
    const Stored image = block.stored(Slot);
    return {image.data, image.pitch, image.pitch * height, width, height};
  }
};

/// A record for each frame, and perhaps a box for each result.
struct Sources : SourcesData {
  /// `pixel_bytes` is from one pixel of a row to the next. A box with no pixel has a width of 0.
  /// Nothing is known of a box's numbers, and none leads outside its frame.
  PIXFUSE_INLINE SourceFrame frame(const Block& /*block*/, int pixel_bytes) const {
    const i64 index = first + grid_z();
    if (boxes.data == nullptr) return record(index);
    const u8* box = boxes.data + index * boxes.pitch;
    const double which = boxes.has_index != 0 ? number(box, 0) : 0;
    if (!(which >= 0 && which < record_count) || which != round_down(which)) return {};

    SourceFrame whole = record(static_cast<i64>(which));
    const auto side = [&](int axis, int size) {
      const double from = number(box, boxes.has_index + axis);
      const double other = number(box, boxes.has_index + axis + 2);
      return BoxSide::between(from, boxes.has_corners != 0 ? other : from + other, size);
    };
    const BoxSide x = side(0, whole.width);
    const BoxSide y = side(1, whole.height);
    if (x.length == 0 || y.length == 0) return {};
    return {whole.data + y.first * whole.pitch + x.first * pixel_bytes, whole.pitch,
            whole.plane_pitch, static_cast<int>(x.length), static_cast<int>(y.length)};
  }

 private:
  PIXFUSE_INLINE SourceFrame record(i64 index) const {
    return records != nullptr ? records[index] : few[index];
  }

  PIXFUSE_INLINE double number(const u8* box, int column) const {
    return number_at(box + column * boxes.step, boxes.type);
  }
};

/// Whether this block is for a box that has no pixel.
PIXFUSE_INLINE bool is_empty_box(const Block& block, const Sources& sources) {
  return sources.boxes.data != nullptr && sources.frame(block, 0).width == 0;
}

/// Puts zeros in a frame of that slot. Its blocks share out the rows.
PIXFUSE_INLINE void clear_frame(const Block& block, int slot, i64 row_bytes, i64 rows) {
  const Stored result = block.stored(slot);
  const i64 across = block.frames.blocks_across;
  const i64 warp = (block.grid_row() * across + grid_x()) * kWarps + thread_index() / kLanes;
  PIXFUSE_KEEP_LOOP
  for (i64 y = warp; y < rows; y += across * block.frames.blocks_down * kWarps) {
    PIXFUSE_KEEP_LOOP
    for (i64 x = thread_index() % kLanes; x < row_bytes; x += kLanes)
      result.data[y * result.pitch + x] = 0;
  }
}

}  // namespace pixfuse::cuda::device
