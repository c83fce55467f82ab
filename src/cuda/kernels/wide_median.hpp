// The median of a window that is too large for plane_median.hpp.
#pragma once

#include "cuda/kernels/sweeps.hpp"

namespace pixfuse::cuda::device {

/// For `f32`: finds the rank key a bit at a time, with a thread for each sample.
struct MedianByBits : Sweep {
  PIXFUSE_INLINE void run(const Block& block) const {
    const int sample = block.left + thread_index();
    const int x = sample / channels;
    if (x >= block.width) return;
    u32 key = 0;
    for (u32 bit = kSignBit; bit != 0; bit >>= 1) {
      int below = 0;
      for (int j = 0; j < height; ++j) {
        const int row = load(block.table(rows) + block.top + j);
        for (int i = 0; i < width; ++i) {
          const int column = load(block.table(columns) + x + i);
          below += rank_key(*sample_at<f32>(block, column, row, sample % channels)) < (key | bit)
                       ? 1
                       : 0;
        }
      }
      if (below <= rank) key |= bit;
    }
    block.stored(kResult).row<f32>(block.top)[sample] = from_rank_key<f32>(key);
  }
};

/// For integers: a warp slides a histogram down a column, so a sample costs the window's width.
///
/// The 256 bins of the top byte lie in shared memory. For `u16`, each warp also has a row of 65,536
/// in `kBetween`, which start at 0. A warp takes as many columns as it must, and leaves all bins at
/// 0.
template <class T>
struct MedianByCounts : Sweep {
  PIXFUSE_INLINE void run(const Block& block) const {
    const int warp = thread_index() / kLanes;
    u32* coarse = reinterpret_cast<u32*>(shared_memory(0)) + warp * 256;
    u32* fine = kWide ? block.stored(kBetween).row<u32>(grid_x() * kWarps + warp) : nullptr;
    for (int bin = lane(); bin < 256; bin += kLanes) coarse[bin] = 0;

    for (int sample = grid_x() * kWarps + warp; sample < block.width * channels;
         sample += block.frames.blocks_across * kWarps) {
      const auto count_row = [&](int position, u32 change) {
        count(block, sample, position, change, coarse, fine);
      };
      for (int j = 0; j < height - 1; ++j) count_row(j, 1);
      for (int y = 0; y < block.height; ++y) {
        count_row(y + height - 1, 1);
        u32 left = rank;
        u32 value = find(coarse, left);
        if constexpr (kWide) value = value * 256 + find(fine + value * 256, left);
        if (lane() == 0) block.stored(kResult).row<T>(y)[sample] = value;
        count_row(y, ~0U);
      }
      for (int j = 0; j < height - 1; ++j) count_row(block.height + j, ~0U);
    }
  }

 private:
  static constexpr bool kWide = sizeof(T) == 2;
  static PIXFUSE_INLINE int lane() { return thread_index() % kLanes; }

  PIXFUSE_INLINE void count(const Block& block, int sample, int position, u32 change, u32* coarse,
                            u32* fine) const {
    const int row = load(block.table(rows) + position);
    sync_warp();
    for (int i = lane(); i < width; i += kLanes) {
      const int column = load(block.table(columns) + sample / channels + i);
      const u32 value = *sample_at<T>(block, column, row, sample % channels);
      atomic_add(coarse + (kWide ? value >> 8 : value), change);
      if constexpr (kWide) atomic_add(fine + value, change);
    }
    sync_warp();
  }

  /// The one of 256 bins that holds the sample of this rank. Leaves the rank within that bin.
  static PIXFUSE_INLINE u32 find(const volatile u32* bins, u32& rank_left) {
    u32 counts[8];
    u32 mine = 0;
    PIXFUSE_UNROLL
    for (int i = 0; i < 8; ++i) mine += counts[i] = bins[lane() * 8 + i];

    u32 so_far = 0;  // in the lanes before this one
    PIXFUSE_UNROLL
    for (int distance = 1; distance < kLanes; distance *= 2) {
      const u32 other = exchange(mine, distance);
      if ((lane() & distance) != 0) so_far += other;
      mine += other;
    }
    u32 passed_bins = 0;
    u32 passed_samples = 0;
    PIXFUSE_UNROLL
    for (const u32 each : counts) {
      so_far += each;
      passed_bins += so_far <= rank_left ? 1 : 0;
      passed_samples += so_far <= rank_left ? each : 0;
    }
    rank_left -= warp_sum(passed_samples);
    return warp_sum(passed_bins);
  }
};

}  // namespace pixfuse::cuda::device
