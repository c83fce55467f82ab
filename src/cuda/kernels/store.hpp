// The sink of a pass that gives an image. No store leaves a row.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// A place in the output.
struct Output {
  static constexpr bool kIsShared = false;

  /// Whether a pass of points alone can read straight into it, with no tile.
  static PIXFUSE_INLINE bool has_whole_chunks(const Block& block, int slot, int pixel_bytes) {
    return block.stored(slot).aligned && block.width * pixel_bytes % kChunkBytes == 0;
  }

  static PIXFUSE_INLINE Output of(const Block& block, int slot, int pixel_bytes) {
    const Stored image = block.stored(slot);
    return {image.row(block.top) + block.left * pixel_bytes, image.pitch};
  }

  PIXFUSE_INLINE Output from(int x, u32 y) const { return {settled(row(y) + x), pitch}; }
  PIXFUSE_INLINE u8* row(u32 y) const { return place + y * pitch; }

  template <int N>
  PIXFUSE_INLINE void put(int x, int y, Words<N> words) const {
    *reinterpret_cast<Words<N>*>(row(y) + x) = words;
  }

  u8* place;
  i64 pitch;
};

/// Copies `Across` chunks by `Rows` from a tile to the output, as far as the image goes. Each row
/// has a head up to its first chunk boundary in memory, a body of whole chunks, and a tail.
template <int Slot, int Across, int Rows, int PixelBytes>
struct Store {
  template <class In>
  PIXFUSE_INLINE void run(const Block& block, In in) const {
    const Output out = Output::of(block, Slot, PixelBytes);
    const int bytes = least(Across * kChunkBytes, block.right() * PixelBytes);
    const int rows = least(Rows, block.bottom());
    sync_block();
    if (block.stored(Slot).aligned) {
      store_bodies<true>(in, out, bytes, rows);
      if (bytes % kChunkBytes == 0) return;
    } else {
      store_bodies<false>(in, out, bytes, rows);
    }
    store_ends(in, out, bytes, rows);
  }

 private:
  static constexpr int kGroups = kThreads / Across;

  static PIXFUSE_INLINE int head_of(const u8* row) { return -skew_of(row) % kChunkBytes; }

  template <bool Aligned, class In>
  static PIXFUSE_INLINE void store_bodies(In in, Output out, int bytes, int rows) {
    const int group = thread_index() / Across;
    const int x = thread_index() % Across * kChunkBytes;
    if (group >= kGroups || x + kChunkBytes > bytes) return;
    const auto from = in.from(x, group);
    const Output to = out.from(x, group);
    PIXFUSE_UNROLL
    for (int y = 0; y < Rows; y += kGroups) {
      const int head = Aligned ? 0 : head_of(to.row(y));
      if (y >= rows - group || head > bytes - kChunkBytes - x) continue;
      if constexpr (Aligned) {
        to.put(0, y, from.template at<Chunk>(0, y));
      } else {
        to.put(head, y, drop_bytes(from.template at<Words<8>>(0, y), head));
      }
    }
  }

  template <class In>
  static PIXFUSE_INLINE void store_ends(In in, Output out, int bytes, int rows) {
    const int x = thread_index() % kChunkBytes;
    PIXFUSE_KEEP_LOOP
    for (int y = thread_index() / kChunkBytes; y < rows; y += kThreads / kChunkBytes) {
      const u8* from = in.from(x, y).place;
      u8* to = out.row(y);
      const int head = least(head_of(to), bytes);
      const int tail = head + ((bytes - head) & -kChunkBytes);
      if (x < head) to[x] = from[0];
      if (tail + x < bytes) to[tail + x] = from[tail];
    }
  }
};

}  // namespace pixfuse::cuda::device
