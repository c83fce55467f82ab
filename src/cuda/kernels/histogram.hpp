// Histograms of `u16` and `f32`, whose bins may not fit shared memory.
//
// A block counts one part of one channel's bins, over a rectangle that is large enough to repay
// adding them to the frame's. The blocks for the other parts start beside it, and so find that
// rectangle in the cache.
#pragma once

#include "cuda/kernels/totals.hpp"
#include "primitives/scalar/binning.hpp"

namespace pixfuse::cuda::device {

// The ways to sort. `for_channel` gives a function from a sample to its bin, which is negative for
// none.

struct ByValue {
  PIXFUSE_INLINE auto for_channel(const Block& /*block*/, int /*channel*/) const {
    return [](u16 sample) -> int { return sample; };
  }
};

/// `ExtremesSlot` gives the range of each channel, unless it is negative.
template <int Bins, int ExtremesSlot>
struct ByRange : Binning {
  PIXFUSE_INLINE auto for_channel(const Block& block, int channel) const {
    Binning binning = *this;
    if constexpr (ExtremesSlot >= 0)
      binning = over(block.stored(ExtremesSlot).row<Total>(0) + channel * kExtremeCount, Bins);
    return [binning](f32 sample) { return binning.holds(sample) ? binning.bin_of(sample) : -1; };
  }
};

/// With `SkipsHidden`, it counts only the colours of the pixels that alpha does not hide.
template <int ImageSlot, int BinsSlot, class Pixel, bool SkipsHidden, int Bins, int Parts>
struct Histogram : HistogramData {
  template <class Sorting>
  PIXFUSE_INLINE void run(const Block& block, const Sorting& sorting) const {
    constexpr int kCounted = Pixel::kChannels - (SkipsHidden ? 1 : 0);
    const int first_bin = grid_x() % Parts * kPartBins;
    const int channel = grid_x() / Parts % kCounted;
    const int left = grid_x() / (Parts * kCounted) * kHistogramColumns;
    const int columns = least(block.width - left, kHistogramColumns);
    const int top = block.top * rows;

    auto* counts = reinterpret_cast<u32*>(shared_memory(0));
    for (int bin = thread_index(); bin < kPartBins; bin += kThreads) counts[bin] = 0;
    const auto bin_of = sorting.for_channel(block, channel);
    const auto count = [&](T sample) {
      const u32 bin = bin_of(sample) - first_bin;
      if (bin < kPartBins) atomic_add(counts + bin, 1U);
    };
    sync_block();

    const Stored image = block.stored(ImageSlot);
    PIXFUSE_KEEP_LOOP
    for (int y = thread_index() / kLanes; y < least(rows, block.height - top); y += kWarps) {
      const T* pixels = image.row<const T>(top + y) + left * Pixel::kChannels;
      if (Pixel::kChannels == 1 && image.aligned && columns % kInChunk == 0) {
        visit_chunks(pixels, columns / kInChunk, count);
      } else {
        visit_samples(pixels, columns, channel, count);
      }
    }
    sync_block();

    Total* totals = block.stored(BinsSlot).row<Total>(0) + channel * Bins + first_bin;
    for (int bin = thread_index(); bin < kPartBins; bin += kThreads)
      add_to(totals + bin, i64{counts[bin]});
  }

 private:
  using T = typename Pixel::Sample;
  static constexpr int kPartBins = Bins / Parts;
  static constexpr int kInChunk = kChunkBytes / sizeof(T);

  // Both load all they can before they count, and the last of a row again for what it lacks.

  template <class Visit>
  static PIXFUSE_INLINE void visit_chunks(const T* samples, int count, Visit visit) {
    constexpr int kAtOnce = kHistogramColumns / kInChunk / kLanes;
    const int lane = thread_index() % kLanes;
    Chunk chunks[kAtOnce];
    PIXFUSE_UNROLL
    for (int i = 0; i < kAtOnce; ++i)
      chunks[i] =
          load(reinterpret_cast<const Chunk*>(samples) + least(lane + i * kLanes, count - 1));
    PIXFUSE_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      if (lane + i * kLanes >= count) break;
      PIXFUSE_UNROLL
      for (const u32 word : chunks[i].word) {
        if constexpr (kIsReal<T>) {
          visit(float_of(word));
        } else {
          visit(word);
          visit(word >> 16);
        }
      }
    }
  }

  template <class Visit>
  static PIXFUSE_INLINE void visit_samples(const T* pixels, int count, int channel, Visit visit) {
    constexpr int kAtOnce = 16;
    PIXFUSE_KEEP_LOOP
    for (int first = thread_index() % kLanes; first < count; first += kAtOnce * kLanes) {
      T samples[kAtOnce];
      T alphas[kAtOnce];
      PIXFUSE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        const T* pixel = pixels + least(first + i * kLanes, count - 1) * Pixel::kChannels;
        samples[i] = load(pixel + channel);
        alphas[i] = SkipsHidden ? load(pixel + Pixel::kChannels - 1) : 1;
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        if (first + i * kLanes < count && !hides(alphas[i])) visit(samples[i]);
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
