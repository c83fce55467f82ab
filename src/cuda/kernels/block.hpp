// A block of threads, the part of the image that it makes, and its tiles in shared memory.
//
// Within a block, (0, 0) is the first sample of that part, in every tile. Halos have negative
// coordinates. `x` counts bytes, unless a name says pixels.
#pragma once

#include "cuda/kernels/words.hpp"

namespace pixfuse::cuda::device {

struct Block {
  PIXFUSE_INLINE Block(const Frames& frames, int width_pixels, int height)
      : frames(frames),
        left(grid_x() * width_pixels),
        top((frames.first_block_row + grid_y()) * height) {}

  /// The first row of this block's frame.
  PIXFUSE_INLINE const u8* input() const {
    return frames.input + grid_z() * frames.input_frame_pitch;
  }
  PIXFUSE_INLINE u8* output() const { return frames.output + grid_z() * frames.output_frame_pitch; }

  /// Where the image ends, in pixels from this block's origin.
  PIXFUSE_INLINE int right() const { return frames.width - left; }
  PIXFUSE_INLINE int bottom() const { return frames.height - top; }

  template <class Entry>
  PIXFUSE_INLINE const Entry* table(Table<Entry> table) const {
    return reinterpret_cast<const Entry*>(frames.tables + table.offset);
  }

  const Frames& frames;
  int left;  ///< This block's origin in the image, in pixels.
  int top;
};

/// A place in a tile. Accesses at constant distances from it need no arithmetic. It is a sink, as
/// `Output` is too.
template <int Pitch>
struct Cursor {
  template <class T>
  PIXFUSE_INLINE T& at(int x, int y) const {
    return *reinterpret_cast<T*>(place + (y * Pitch + x));
  }

  template <int N>
  PIXFUSE_INLINE void put(int x, int y, Words<N> words) const {
    at<Words<N>>(x, y) = words;
  }

  u8* place;
};

/// Rows of interleaved samples in shared memory. `Pitch` is an odd number of chunks, which puts the
/// same chunk of eight rows in different banks.
///
/// A stage calls `sync_block` before it reads its tile, as late as it can.
template <int Origin, int Pitch>
struct Tile {
  PIXFUSE_INLINE Cursor<Pitch> from(int x, int y) const {
    return {shared_memory(Origin + y * Pitch + x)};
  }
};

/// The pixels that a window reads around its own.
template <int Left, int Top, int Right, int Bottom>
struct Reach {
  static constexpr int kLeft = Left;
  static constexpr int kTop = Top;
  static constexpr int kRight = Right;
  static constexpr int kBottom = Bottom;
  static constexpr int kWidth = Left + 1 + Right;
  static constexpr int kHeight = Top + 1 + Bottom;
};

/// What a stage makes, cut into strips of `Bytes` by `Rows`: `Across` by `Down` of them, from
/// (`X`, `Y`). That may be more than the next stage needs. The excess may be nonsense, as may all
/// that lies outside the image, and no true result depends on either.
template <int X, int Y, int Bytes, int Rows, int Across, int Down>
struct Strips {
  static constexpr int kRows = Rows;
  static constexpr u32 kCount = Across * Down;

  static PIXFUSE_INLINE int x(u32 strip) { return X + static_cast<int>(strip % Across) * Bytes; }
  static PIXFUSE_INLINE int y(u32 strip) { return Y + static_cast<int>(strip / Across) * Rows; }
};

}  // namespace pixfuse::cuda::device
