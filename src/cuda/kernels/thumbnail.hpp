// Resampling by a large ratio, in a launch for each axis. Tiles of so small a result would be too
// few to fill a GPU, and neighbouring threads would read far apart.
#pragma once

#include "cuda/kernels/resampling.hpp"

namespace pixfuse::cuda::device {

/// A warp makes one pixel of 32 rows, a lane for each. It brings their taps through shared memory,
/// a piece at a time, so that neighbouring lanes load neighbouring samples.
template <int FromSlot, int ToSlot, class Pixel, bool Alpha>
struct ShrinkRows : FootprintsData {
  PIXFUSE_INLINE void run(const Block& block) const {
    const int x = grid_x() * kWarps + thread_index() / kLanes;
    if (x >= block.width) return;
    const int lane = thread_index() % kLanes;
    auto* pieces =
        reinterpret_cast<T*>(shared_memory(thread_index() / kLanes * kLanes * kPitch * sizeof(T)));
    const Span taps = load(block.table(spans) + x);
    const int* weight = block.table(weights) + i64{x} * most_taps;

    typename Pass::Sums sums[kChannels];
    PIXFUSE_UNROLL
    for (auto& sum : sums) sum = Pass::nothing(false);
    PIXFUSE_KEEP_LOOP
    for (u32 done = 0; done < taps.count; done += kPixels) {
      const int pixels = least<u32>(taps.count - done, kPixels);
      sync_warp();
      PIXFUSE_KEEP_LOOP
      for (int i = lane; i < pixels * kChannels; i += kLanes)
        copy_column(block, (taps.first + done) * kChannels + i, pieces + i);
      sync_warp();
      PIXFUSE_UNROLL_BY(4)
      for (int i = 0; i < pixels; ++i) {
        const T* pixel = pieces + lane * kPitch + i * kChannels;
        const int mine = load(weight + done + i);
        PIXFUSE_UNROLL
        for (int c = 0; c < kChannels; ++c)
          sums[c] = Pass::add(sums[c], Pass::term(pixel[c], pixel[kChannels - 1], c, false), mine);
      }
    }

    if (lane >= block.bottom()) return;
    T* result = block.stored(ToSlot).row<T>(block.top + lane) + x * kChannels;
    PIXFUSE_UNROLL
    for (int c = 0; c < kChannels; ++c) result[c] = Pass::finish(sums[c], sums[0], c, false);
  }

 private:
  using T = typename Pixel::Sample;
  using Pass = ExactPass<Pixel, Alpha>;
  static constexpr int kChannels = Pixel::kChannels;
  static constexpr int kPixels = (kPieceRowBytes - kWordBytes) / Pixel::kBytes;
  static constexpr int kPitch = kPieceRowBytes / sizeof(T);

  /// Past the image, it takes the last row again.
  static PIXFUSE_INLINE void copy_column(const Block& block, u32 sample, T* to) {
    const Stored image = block.stored(FromSlot);
    const u8* from = image.row(block.top) + sample * sizeof(T);
    T samples[kLanes];
    PIXFUSE_UNROLL
    for (int row = 0; row < kLanes; ++row) {
      samples[row] = load(reinterpret_cast<const T*>(from));
      if (row + 1 < block.bottom()) from += image.pitch;
    }
    PIXFUSE_UNROLL
    for (int row = 0; row < kLanes; ++row) to[row * kPitch] = samples[row];
  }
};

/// A thread makes one sample.
template <int FromSlot, int ToSlot, class Pixel, bool Alpha>
struct ResampleColumns : FootprintsData {
  PIXFUSE_INLINE void run(const Block& block) const {
    using T = typename Pixel::Sample;
    using Pass = ExactPass<Pixel, Alpha>;
    constexpr int kAtOnce = 8;
    const int sample = block.left + thread_index();
    if (sample >= block.width * Pixel::kChannels) return;
    const int channel = sample % Pixel::kChannels;
    const int to_last = Alpha ? Pixel::kChannels - 1 - channel : 0;
    const Span taps = load(block.table(spans) + block.top);
    const int* weight = block.table(weights) + i64{block.top} * most_taps;
    const bool keeps = keeps_size != 0;

    auto sums = Pass::nothing(keeps);
    PIXFUSE_KEEP_LOOP
    for (u32 done = 0; done < taps.count; done += kAtOnce) {
      typename Pass::Term terms[kAtOnce];
      int factors[kAtOnce];
      PIXFUSE_UNROLL
      for (u32 i = 0; i < kAtOnce; ++i) {
        const u32 tap = least(done + i, taps.count - 1);
        const T* own = block.stored(FromSlot).row<const T>(taps.first + tap) + sample;
        terms[i] = Pass::term(load(own), load(own + to_last), channel, keeps);
        factors[i] = load(weight + tap);
      }
      PIXFUSE_UNROLL
      for (u32 i = 0; i < kAtOnce; ++i) {
        if (done + i < taps.count) sums = Pass::add(sums, terms[i], factors[i]);
      }
    }
    block.stored(ToSlot).row<T>(block.top)[sample] = Pass::finish(sums, sums, channel, keeps);
  }
};

}  // namespace pixfuse::cuda::device
