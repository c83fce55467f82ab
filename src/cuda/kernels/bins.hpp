// Sinks that sort samples into bins. A thread walks down a strip one word wide.
#pragma once

#include "cuda/kernels/totals.hpp"

namespace pixfuse::cuda::device {

/// Calls `visit(channel, word, first_byte)` for this thread's samples of the block's `Width` pixels
/// by `Rows`, a column at a time or a row at a time. With `SkipsHidden`, it visits only the colours
/// of the pixels that alpha does not hide.
template <class Strips, class Pixel, int Width, int Rows, bool SkipsHidden, bool ByColumn, class In,
          class Visit>
PIXFUSE_INLINE void for_each_sample(const Block& block, In in, Visit visit) {
  using T = typename Pixel::Sample;
  constexpr int kPerWord = kWordBytes / sizeof(T);
  PIXFUSE_KEEP_LOOP
  for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
    const int x = Strips::x(strip);
    const int bytes = least(Width, block.right()) * Pixel::kBytes - x;
    const int rows = least(Rows, block.bottom()) - Strips::y(strip);
    const auto samples = in.from(x, Strips::y(strip));
    u32 words[Strips::kRows];  // loaded first, since the compiler fears that a visit changes them
    PIXFUSE_UNROLL
    for (int row = 0; row < Strips::kRows; ++row) words[row] = samples.template at<u32>(0, row);
    const auto all = [&](auto is_inside) {
      PIXFUSE_UNROLL
      for (int i = 0; i < kPerWord * Strips::kRows; ++i) {
        const int byte = (ByColumn ? i / Strips::kRows : i % kPerWord) * sizeof(T);
        const int row = ByColumn ? i % Strips::kRows : i / kPerWord;
        if (!is_inside(byte, row)) continue;
        const int channel = Pixel::channel_at(x + byte);
        if constexpr (SkipsHidden) {
          const int to_alpha = (Pixel::kChannels - 1 - channel) * sizeof(T);
          if (to_alpha == 0 || hides(samples.template at<T>(byte + to_alpha, row))) continue;
        }
        visit(channel, words[row], byte);
      }
    };
    if (!ByColumn && bytes >= kWordBytes && rows >= Strips::kRows) {
      all([](int /*byte*/, int /*row*/) { return true; });
    } else {
      all([&](int byte, int row) { return byte < bytes && row < rows; });
    }
  }
}

/// The bins of a block fit shared memory. With `Copies` 32, each lane has bins in a bank of its
/// own, so that no two wait for each other.
template <class Strips, int Slot, class Pixel, int Width, int Rows, bool SkipsHidden, int Copies>
struct ByteHistogram {
  template <class In, class Scratch>
  PIXFUSE_INLINE void run(const Block& block, In in, Scratch scratch) const {
    constexpr int kBins = 256 * Pixel::kChannels;
    constexpr int kChunksPerBin = Copies / 4;
    Chunk* chunks = scratch.template as<Chunk>();
    constexpr u32 kBinBytes = Copies * kWordBytes;
    const u32 my_copy = thread_index() % Copies * kWordBytes;
    u8* bytes = scratch.template as<u8>();
    sync_block();
    PIXFUSE_UNROLL
    for (int i = 0; i < kBins * kChunksPerBin; i += kThreads) chunks[i + thread_index()] = {};
    sync_block();
    for_each_sample<Strips, Pixel, Width, Rows, SkipsHidden, false>(
        block, in, [&](int channel, u32 word, int byte) {
          const u32 offset = dot(word, kBinBytes << 8 * byte, channel * 256 * kBinBytes + my_copy);
          atomic_add(reinterpret_cast<u32*>(bytes + offset), 1U);
        });
    sync_block();
    for (u32 bin = thread_index(); bin < kBins; bin += kThreads) {
      u32 count = 0;
      PIXFUSE_UNROLL
      for (u32 i = 0; i < kChunksPerBin; ++i) {
        const Chunk some = chunks[bin * kChunksPerBin + (bin + i) % kChunksPerBin];
        count += some.word[0] + some.word[1] + some.word[2] + some.word[3];
      }
      add_to(block.stored(Slot).row<Total>(0) + bin, i64{count});
    }
  }
};

/// The exact sums of `f32`, which have a bin for each group of exponents. What goes to one bin in a
/// row is added at once, since most samples share a few.
template <class Strips, int Slot, class Pixel, int Width, int Rows, bool SkipsHidden>
struct ExactSums {
  template <class In>
  PIXFUSE_INLINE void run(const Block& block, In in) const {
    Total* bins = block.stored(Slot).row<Total>(0);
    int held_bin = 0;
    i64 held = 0;
    sync_block();
    for_each_sample<Strips, Pixel, Width, Rows, SkipsHidden, true>(
        block, in, [&](int channel, u32 word, int /*byte*/) {
          ExactTerm term = exact_term(float_of(word));
          term.group += channel * kExponentGroups;
          if (term.group != held_bin) {
            add_to(bins + held_bin, held);
            held_bin = term.group;
            held = 0;
          }
          held += term.whole;
        });
    const int highest = static_cast<int>(warp_max(held_bin));
    const i64 together = over_warp(held_bin == highest ? held : 0);
    if (held_bin != highest) add_to(bins + held_bin, held);
    if (thread_index() % kLanes == 0) add_to(bins + highest, together);
  }
};

}  // namespace pixfuse::cuda::device
