// The small kernels that turn a frame's totals into values.
#pragma once

#include "cuda/kernels/totals.hpp"
#include "primitives/scalar/otsu.hpp"

namespace pixfuse::cuda::device {

/// A thread for each value.
template <int FirstSlot, int SecondSlot, int ValuesSlot>
struct Summarise : Summary {
  PIXFUSE_INLINE void run(const Block& block) const {
    const int index = grid_x() * kThreads + thread_index();
    if (index >= value_count) return;
    block.stored(ValuesSlot).row<double>(0)[index] =
        value(index, block.stored(FirstSlot).row<Total>(0), block.stored(SecondSlot).row<Total>(0));
  }
};

/// A block for each channel. Each thread tries the last level of a share of the bins. If shares
/// have more levels, a warp then searches each one that may hold a better. For `f32`,
/// `ExtremesSlot` holds the range that the bins span; otherwise it is negative.
template <int BinsSlot, int ExtremesSlot, int ValuesSlot, int Bins>
struct Otsu {
  PIXFUSE_INLINE void run(const Block& block) const {
    const Total* bins = block.stored(BinsSlot).row<Total>(0) + grid_x() * Bins;
    auto* masses = reinterpret_cast<Mass*>(shared_memory(0));
    Mass* belows = masses + kThreads;
    Mass* of_warps = belows + kThreads;
    auto* splits = reinterpret_cast<Split*>(of_warps + kWarps);
    const int me = thread_index();

    weigh_shares(bins, masses);
    sync_block();
    Mass below = over_lanes_before(masses[me]);
    if (lane() == kLanes - 1) of_warps[warp()] = below + masses[me];
    sync_block();
    Mass all{};
    for (int i = 0; i < kWarps; ++i) {
      if (i == warp()) below = below + all;
      all = all + of_warps[i];
    }
    belows[me] = below;
    Split best = play_off(Split((me + 1) * kShare, below + masses[me], all), splits);
    if constexpr (kShare > 1) best = play_off(search(bins, masses, belows, all, best), splits);

    if (me != 0) return;
    double level = best.level();
    if constexpr (ExtremesSlot >= 0) {
      const Total* extremes = block.stored(ExtremesSlot).row<Total>(0) + grid_x() * kExtremeCount;
      level = real_level(best.level(), Binning::over(extremes, Bins));
    }
    block.stored(ValuesSlot).row<double>(0)[grid_x()] = level;
  }

 private:
  static constexpr int kShare = Bins / kThreads;
  static constexpr int kOfLane = kShare / kLanes;

  static PIXFUSE_INLINE int lane() { return thread_index() % kLanes; }
  static PIXFUSE_INLINE int warp() { return thread_index() / kLanes; }

  static PIXFUSE_INLINE Mass over_lanes_before(Mass mass) {
    Mass before{};
    PIXFUSE_UNROLL
    for (u32 distance = 1; distance < kLanes; distance *= 2) {
      const Mass other{exchange_sum(mass.count, distance), exchange_sum(mass.sum, distance)};
      if ((lane() & distance) != 0) before = before + other;
      mass = mass + other;
    }
    return before;
  }

  static PIXFUSE_INLINE void weigh_shares(const Total* bins, Mass* masses) {
    if constexpr (kShare == 1) {
      masses[thread_index()] = mass_of(bins, thread_index(), thread_index() + 1);
    } else {
      // A quarter of a warp loads a cache line at once.
      constexpr int kTeam = kLanes / 4;
      PIXFUSE_KEEP_LOOP
      for (int share = thread_index() / kTeam; share < kThreads; share += kThreads / kTeam) {
        Mass mass{};
        PIXFUSE_UNROLL
        for (int i = 0; i < kShare; i += kTeam) {
          const int bin = share * kShare + i + lane() % kTeam;
          mass = mass + mass_of(bins, bin, bin + 1);
        }
        PIXFUSE_UNROLL
        for (u32 distance = 1; distance < kTeam; distance *= 2)
          mass = mass + Mass{exchange_sum(mass.count, distance), exchange_sum(mass.sum, distance)};
        if (lane() % kTeam == 0) masses[share] = mass;
      }
    }
  }

  /// Gives this thread's best.
  static PIXFUSE_INLINE Split search(const Total* bins, const Mass* masses, const Mass* belows,
                                     Mass all, Split best) {
    const int mine = lane() * kWarps + warp();
    const bool may_win = Split::bound(mine * kShare, belows[mine], masses[mine], all).beats(best);
    const u32 hopeful = warp_sum(may_win ? 1U << lane() : 0);
    PIXFUSE_KEEP_LOOP
    for (int i = 0; i < kLanes; ++i) {
      if ((hopeful >> i & 1) == 0) continue;
      const int share = i * kWarps + warp();
      const int first = share * kShare + lane() * kOfLane;
      const Mass below = belows[share] + over_lanes_before(mass_of(bins, first, first + kOfLane));
      const Split next = best_split(bins, first, first + kOfLane, below, all);
      if (next.beats(best)) best = next;
    }
    return best;
  }

  /// Gives every thread the best of all.
  static PIXFUSE_INLINE Split play_off(Split mine, Split* splits) {
    const int me = thread_index();
    sync_block();
    splits[me] = mine;
    PIXFUSE_KEEP_LOOP
    for (int left = kThreads / 2; left > 0; left /= 2) {
      sync_block();
      if (me < left && splits[me + left].beats(splits[me])) splits[me] = splits[me + left];
    }
    sync_block();
    return splits[0];
  }
};

}  // namespace pixfuse::cuda::device
