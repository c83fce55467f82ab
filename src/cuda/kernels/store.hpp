// The sink of a pass that gives an image. No store leaves a row.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// This block's part of the output. A pass of points alone reads straight into it, if its rows are
/// aligned.
template <int Channels>
struct Output {
  PIXFUSE_INLINE explicit Output(const Block& block)
      : pitch(block.frames.output_pitch),
        origin(block.output() + block.top * pitch + block.left * Channels) {}

  PIXFUSE_INLINE u8* row(int y) const { return origin + y * pitch; }

  template <int N>
  PIXFUSE_INLINE void put(int x, int y, Words<N> words) const {
    *reinterpret_cast<Words<N>*>(row(y) + x) = words;
  }
  PIXFUSE_INLINE void put_sample(int x, int y, u8 sample) const { row(y)[x] = sample; }

  i64 pitch;
  u8* origin;
};

/// Copies `Across` chunks by `Rows` from a tile to the output, as far as the image goes. Each row
/// has a head up to its first chunk boundary in memory, a body of whole chunks, and a tail.
template <int Across, int Rows, int Channels>
struct Store {
  template <class In>
  PIXFUSE_INLINE void run(const Block& block, In /*in*/) const {
    const Output<Channels> out(block);
    const int bytes = least(Across * kChunkBytes, block.right() * Channels);
    const int rows = least(Rows, block.bottom());
    if (block.frames.output_aligned != 0) {
      store_bodies<true, In>(out, bytes, rows);
      if (bytes % kChunkBytes == 0) return;
    } else {
      store_bodies<false, In>(out, bytes, rows);
    }
    store_ends<In>(out, bytes, rows);
  }

 private:
  static constexpr int kGroups = kThreads / Across;

  static PIXFUSE_INLINE int head_of(const u8* row) { return -skew_of(row) % kChunkBytes; }

  template <bool Aligned, class In>
  static PIXFUSE_INLINE void store_bodies(const Output<Channels>& out, int bytes, int rows) {
    const int group = thread_index() / Across;
    const int x = thread_index() % Across * kChunkBytes;
    if (group >= kGroups) return;
    PIXFUSE_UNROLL
    for (int step = 0; step < divide_up(Rows, kGroups); ++step) {
      const int y = group + step * kGroups;
      const int head = Aligned ? 0 : head_of(out.row(y));
      if (y >= rows || head + x + kChunkBytes > bytes) continue;
      if constexpr (Aligned) {
        out.put(x, y, In::template at<Chunk>(x, y));
      } else {
        out.put(head + x, y, drop_bytes(In::template at<Words<8>>(x, y), head));
      }
    }
  }

  template <class In>
  static PIXFUSE_INLINE void store_ends(const Output<Channels>& out, int bytes, int rows) {
    const int x = thread_index() % kChunkBytes;
    PIXFUSE_KEEP_LOOP
    for (int y = thread_index() / kChunkBytes; y < rows; y += kThreads / kChunkBytes) {
      const int head = least(head_of(out.row(y)), bytes);
      const int in_tail = head + ((bytes - head) & -kChunkBytes) + x;
      if (x < head) out.put_sample(x, y, In::template at<u8>(x, y));
      if (in_tail < bytes) out.put_sample(in_tail, y, In::template at<u8>(in_tail, y));
    }
  }
};

}  // namespace pixfuse::cuda::device
