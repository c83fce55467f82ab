// The median of a window that is too large to sort, found a bit at a time from the highest.
//
// A block holds its tile as bit planes, in which a word has one bit of each of 8x4 samples: a
// patch. A thread keeps a mask of its window's samples that may still be the median. For each
// plane, it counts those of them with a 1, and so learns the median's bit and which samples drop
// out. That takes a few instructions for 32 samples, whatever their values are. A warp makes the
// results of one patch, so its lanes all read the same words.
#pragma once

#include "cuda/kernels/sweeps.hpp"

namespace pixfuse::cuda::device {

/// Bit `j` of lane `i` becomes bit `i` of lane `j`.
PIXFUSE_INLINE u32 transpose_bits(u32 word) {
  PIXFUSE_UNROLL
  for (u32 distance = kLanes / 2; distance > 0; distance /= 2) {
    const bool is_upper = (thread_index() & distance) != 0;
    const u32 lower_bits = ~0U / ((1U << distance) + 1);
    const u32 kept = is_upper ? ~lower_bits : lower_bits;
    const u32 other = exchange(word, distance);
    word = (word & kept) | (funnel_right(other, other, is_upper ? distance : 0 - distance) & ~kept);
  }
  return word;
}

/// - `Across`, `Down`: the patches that one lane looks at.
/// - `Split`: the lanes that share a window, each below the last. A power of two up to 8.
/// - `TileAcross`, `TileDown`: the patches of results in a block, which makes one channel.
template <class T, int Across, int Down, int Split, int TileAcross, int TileDown>
struct MedianByPlanes : Sweep {
  PIXFUSE_INLINE void run(const Block& block) const {
    const int channel = grid_x() % channels;
    const int left = grid_x() / channels * TileAcross * kPatchWidth;
    const int top = block.top * TileDown * kPatchHeight;
    auto* planes = reinterpret_cast<u32*>(shared_memory(0));
    fill_planes(block, left, top, channel, planes);
    sync_block();

    constexpr int kResults = kLanes / Split;
    const int place = warp() % Split * kResults + lane() % kResults;
    const int dx = place % kPatchWidth;
    const int dy = place / kPatchWidth;
    const int first_row = lane() / kResults * Down;
    u32 in_columns[Across];
    u32 in_rows[Down];
    PIXFUSE_UNROLL
    for (int i = 0; i < Across; ++i)
      in_columns[i] = bits_between(dx - i * kPatchWidth, width, kPatchWidth, 1) * 0x0101'0101;
    PIXFUSE_UNROLL
    for (int j = 0; j < Down; ++j) {
      in_rows[j] =
          bits_between(dy - (first_row + j) * kPatchHeight, height, kPatchHeight, kPatchWidth);
    }

    const Stored result = block.stored(kResult);
    PIXFUSE_KEEP_LOOP
    for (int patch = warp() / Split; patch < TileAcross * TileDown; patch += kWarps / Split) {
      const int x = left + patch % TileAcross * kPatchWidth;
      const int y = top + patch / TileAcross * kPatchHeight;
      if (x >= block.width || y >= block.height) continue;
      const u32* corner = planes + (patch / TileAcross + first_row) * kPitch + patch % TileAcross;
      const u32 key = select(corner, in_columns, in_rows);
      if (first_row == 0 && x + dx < block.width && y + dy < block.height)
        result.row<T>(y + dy)[(x + dx) * channels + channel] = from_rank_key<T>(key);
    }
  }

 private:
  static constexpr int kBits = 8 * sizeof(T);
  static constexpr int kWords = Across * Down;
  static constexpr int kPitch = TileAcross + Across - 1;
  static constexpr int kPatches = kPitch * (TileDown + Down * Split - 1);
  static constexpr int kPlanePitch = kPatches | 1;  ///< So that a patch's planes lie in all banks.

  static PIXFUSE_INLINE int lane() { return thread_index() % kLanes; }
  static PIXFUSE_INLINE int warp() { return thread_index() / kLanes; }

  /// Of so many `cells` of `cell_bits` each, those from `first` on, and before `first + count`.
  static PIXFUSE_INLINE u32 bits_between(int first, int count, int cells, int cell_bits) {
    const auto before = [&](int cell) {
      return (u64{1} << clamped(cell, 0, cells) * cell_bits) - 1;
    };
    return static_cast<u32>(before(first + count) & ~before(first));
  }

  /// A lane loads its sample of as many patches as fill a word.
  PIXFUSE_INLINE void fill_planes(const Block& block, int left, int top, int channel,
                                  u32* planes) const {
    constexpr int kAtOnce = 32 / kBits;
    PIXFUSE_KEEP_LOOP
    for (u32 first = warp() * kAtOnce; first < kPatches; first += kWarps * kAtOnce) {
      u32 keys = 0;
      PIXFUSE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        const int x = left + (first + i) % kPitch * kPatchWidth + lane() % kPatchWidth;
        const int y = top + (first + i) / kPitch * kPatchHeight + lane() / kPatchWidth;
        keys |= rank_key(*sample_at<T>(block, column_at(block, x), row_at(block, y), channel))
                << i * kBits;
      }
      const u32 plane = transpose_bits(keys);
      const u32 patch = first + lane() / kBits;
      if (patch < kPatches) planes[lane() % kBits * kPlanePitch + patch] = plane;
    }
  }

  /// The bits that are set in both. Counting is slow, so three words are first added up to two.
  static PIXFUSE_INLINE int count_both(const u32 (&a)[kWords], const u32 (&b)[kWords]) {
    int ones = 0;
    int twos = 0;
    PIXFUSE_UNROLL
    for (int i = 0; i + 2 < kWords; i += 3) {
      const u32 first = a[i] & b[i];
      const u32 partial = opaque(first ^ (a[i + 1] & b[i + 1]));
      const u32 sum = opaque(partial ^ (a[i + 2] & b[i + 2]));
      ones += count_bits(sum);
      twos += count_bits((partial & ~sum) | (~partial & first));
    }
    PIXFUSE_UNROLL
    for (int i = kWords / 3 * 3; i < kWords; ++i) ones += count_bits(a[i] & b[i]);
    int all = ones + 2 * twos;
    PIXFUSE_UNROLL
    for (int distance = kLanes / Split; distance < kLanes; distance *= 2)
      all += static_cast<int>(exchange(all, distance));
    return all;
  }

  PIXFUSE_INLINE u32 select(const u32* corner, const u32 (&in_columns)[Across],
                            const u32 (&in_rows)[Down]) const {
    u32 candidates[kWords];
    PIXFUSE_UNROLL
    for (int j = 0; j < Down; ++j) {
      const u32 row = opaque(in_rows[j]);  // or all the masks would be kept in registers
      PIXFUSE_UNROLL
      for (int i = 0; i < Across; ++i) candidates[j * Across + i] = in_columns[i] & row;
    }
    int from_top = width * height - rank;  // the median's place among the candidates, from 1
    u32 zeros = 0;
    constexpr int kUnrolled = kWords <= 16 ? 8 : 1;
    PIXFUSE_KEEP_LOOP
    for (int low = kBits - kUnrolled; low >= 0; low -= kUnrolled) {
      PIXFUSE_UNROLL
      for (int bit = kUnrolled - 1; bit >= 0; --bit) {
        u32 plane[kWords];
        PIXFUSE_UNROLL
        for (int i = 0; i < kWords; ++i)
          plane[i] = corner[(low + bit) * kPlanePitch + i / Across * kPitch + i % Across];
        const int ones = count_both(candidates, plane);
        const u32 if_zero = opaque((ones - from_top) >> 31);
        from_top -= static_cast<int>(ones & if_zero);
        zeros = 2 * zeros - if_zero;
        PIXFUSE_UNROLL
        for (int i = 0; i < kWords; ++i) candidates[i] &= plane[i] ^ if_zero;
      }
    }
    return ~zeros;
  }
};

}  // namespace pixfuse::cuda::device
