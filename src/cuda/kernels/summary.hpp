// The small kernels that turn a frame's totals into values.
#pragma once

#include "cuda/kernels/block.hpp"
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

/// A block for each channel. Its threads share the bins out, and then play their best levels off.
/// For `f32`, `ExtremesSlot` holds the range that the bins span; otherwise it is negative.
template <int BinsSlot, int ExtremesSlot, int ValuesSlot, int Bins>
struct Otsu {
  PIXFUSE_INLINE void run(const Block& block) const {
    constexpr int kShare = Bins / kThreads;
    const Total* bins = block.stored(BinsSlot).row<Total>(0) + grid_x() * Bins;
    auto* masses = reinterpret_cast<Mass*>(shared_memory(0));
    Mass* groups = masses + kThreads;
    auto* splits = reinterpret_cast<Split*>(groups + kThreads);
    const int me = thread_index();

    masses[me] = mass_of(bins, me * kShare, (me + 1) * kShare);
    sync_block();
    // The masses are added up in two rounds, first by groups.
    constexpr int kGroup = 16;
    const auto sum = [](const Mass* first, int count, Mass mass) {
      for (int i = 0; i < count; ++i) mass = {mass.count + first[i].count, mass.sum + first[i].sum};
      return mass;
    };
    if (me < kThreads / kGroup) groups[me] = sum(masses + me * kGroup, kGroup, {});
    sync_block();
    const Mass all = sum(groups, kThreads / kGroup, {});
    const Mass below = sum(masses + me - me % kGroup, me % kGroup, sum(groups, me / kGroup, {}));
    splits[me] = best_split(bins, me * kShare, (me + 1) * kShare, below, all);

    PIXFUSE_KEEP_LOOP
    for (int left = kThreads / 2; left > 0; left /= 2) {
      sync_block();
      if (me < left && splits[me + left].beats(splits[me])) splits[me] = splits[me + left];
    }
    if (me != 0) return;
    double level = splits[0].level();
    if constexpr (ExtremesSlot >= 0) {
      const Total* extremes = block.stored(ExtremesSlot).row<Total>(0) + grid_x() * kExtremeCount;
      level = real_level(splits[0].level(), Binning::over(extremes, Bins));
    }
    block.stored(ValuesSlot).row<double>(0)[grid_x()] = level;
  }
};

}  // namespace pixfuse::cuda::device
