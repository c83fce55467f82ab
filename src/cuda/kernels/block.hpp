// A block of threads, the part of the image that it makes, and its tiles in shared memory.
//
// Within a block, (0, 0) is the first sample of that part, in every tile. Halos have negative
// coordinates. `x` counts bytes, unless a name says pixels.
#pragma once

#include "cuda/kernels/words.hpp"

namespace pixfuse::cuda::device {

/// One frame's rows in device memory.
struct Stored {
  template <class T = u8>
  PIXFUSE_INLINE T* row(u32 y) const {
    return reinterpret_cast<T*>(data + y * pitch);
  }

  u8* data;
  i64 pitch;
  bool aligned;
};

/// A remap within a pass has its own `Block` for all that comes before it.
struct Block {
  static PIXFUSE_INLINE Block of(const Frames& frames, int width_pixels, int height) {
    return {frames, grid_x() * width_pixels, (frames.first_block_row + grid_y()) * height,
            frames.width, frames.height};
  }

  PIXFUSE_INLINE int grid_row() const { return frames.first_block_row + grid_y(); }

  PIXFUSE_INLINE Stored stored(int slot) const {
    const Buffer& buffer = frames.buffers[slot];
    return {buffer.data + grid_z() * buffer.frame_pitch, buffer.pitch, buffer.aligned != 0};
  }

  /// Where the image ends, in pixels from this block's origin.
  PIXFUSE_INLINE int right() const { return width - left; }
  PIXFUSE_INLINE int bottom() const { return height - top; }

  template <class Entry>
  PIXFUSE_INLINE const Entry* table(Table<Entry> table) const {
    return reinterpret_cast<const Entry*>(frames.tables + table.offset);
  }

  const Frames& frames;
  int left;  ///< This block's origin, which is inside the image, in pixels.
  int top;
  int width;  ///< Of the image.
  int height;
};

/// A pixel's type.
template <class T, int Channels>
struct Pixel {
  using Sample = T;
  static constexpr int kChannels = Channels;
  static constexpr int kBytes = Channels * sizeof(T);

  /// The channel of the sample at a byte, which may be in a halo.
  static PIXFUSE_INLINE int channel_at(int x) {
    return static_cast<u32>(x + 4096 * kBytes) % kBytes / sizeof(T);
  }
  static PIXFUSE_INLINE int pixel_at(int x) {
    return static_cast<int>(static_cast<u32>(x + 4096 * kBytes) / kBytes) - 4096;
  }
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

/// Four samples of one channel of neighbouring pixels, which have `Channels`.
template <class T, int Channels, int Pitch>
PIXFUSE_INLINE void put_channel(Cursor<Pitch> to, int x, int y, Words<sizeof(T)> samples) {
  if constexpr (Channels == 1) {
    to.put(x, y, samples);
  } else {
    constexpr int kBytes = sizeof(T);
    PIXFUSE_UNROLL
    for (int at = 0; at < 4 * kBytes; at += kBytes)
      to.template at<T>(x + at * Channels, y) = static_cast<T>(samples.word[at / 4] >> at % 4 * 8);
  }
}

/// Rows of interleaved samples in shared memory. `Pitch` is an odd number of chunks, which puts the
/// same chunk of eight rows in different banks.
///
/// A stage calls `sync_block` before it reads its tile, as late as it can.
template <int Origin, int Pitch>
struct Tile {
  static constexpr bool kIsShared = true;

  PIXFUSE_INLINE Cursor<Pitch> from(int x, int y) const {
    return {shared_memory(Origin + y * Pitch + x)};
  }
};

/// Shared memory that one stage has to itself.
template <int Origin>
struct Scratch {
  template <class T>
  PIXFUSE_INLINE T* as() const {
    return reinterpret_cast<T*>(shared_memory(Origin));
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
///
/// A warp takes `PerWarp` strips at once. If those lie in two rows of strips they share banks, so
/// the columns that fill whole warps are numbered first, and the rest after them:
///
///      0  1  2  3 |  4  5  6  7 | 16
///      8  9 10 11 | 12 13 14 15 | 17        with `PerWarp` 4
template <int X, int Y, int Bytes, int Rows, int Across, int Down, int PerWarp>
struct Strips {
  static constexpr int kX = X;
  static constexpr int kY = Y;
  static constexpr int kRows = Rows;
  static constexpr int kAcross = Across;
  static constexpr int kDown = Down;
  static constexpr u32 kCount = Across * Down;

  /// The same, with each strip cut into narrower ones.
  template <int Parts>
  using Split = Strips<X, Y, Bytes / Parts, Rows, Across * Parts, Down, PerWarp>;

  static PIXFUSE_INLINE int column(u32 strip) {
    return is_first(strip) ? strip % kFirst : kFirst + (strip - kFirst * Down) % kRest;
  }
  static PIXFUSE_INLINE int row(u32 strip) {
    return is_first(strip) ? strip / kFirst : (strip - kFirst * Down) / kRest;
  }
  static PIXFUSE_INLINE int x(u32 strip) { return X + column(strip) * Bytes; }
  static PIXFUSE_INLINE int y(u32 strip) { return Y + row(strip) * Rows; }

 private:
  static constexpr u32 kFirst = Across < PerWarp || Down == 1 ? Across : Across - Across % PerWarp;
  static constexpr u32 kRest = kFirst == Across ? 1 : Across - kFirst;

  static PIXFUSE_INLINE bool is_first(u32 strip) {
    return kFirst == Across || strip < kFirst * Down;
  }
};

}  // namespace pixfuse::cuda::device
