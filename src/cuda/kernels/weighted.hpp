// A linear window by plain multiplying and adding, for what the tensor cores cannot do: `u16`,
// `f32`, alpha, and very large taps. A thread walks down a strip one or two samples wide.
#pragma once

#include "cuda/kernels/blend.hpp"

namespace pixfuse::cuda::device {

/// The taps are arguments, so that they take no registers. Separable ones are the row's and then
/// the column's, and their rows are summed as `RowSum`.
template <class Tap, int Count>
struct alignas(8) Taps {
  Tap tap[Count];
};

/// Whole numbers can be added in any order, so a row of taps that is its own mirror image takes
/// half the products.
enum class Form { dense, separable, symmetric };

/// With `PerThread` 2, a strip is a word of `u16` wide, which halves the loads. Not with alpha.
/// Unless its rows are `Unrolled`, it also makes sums for results beyond the strip, and drops them.
template <class Strips, class Pixel, class Reach, Form Which, class RowSum, class Sum,
          int PerThread, bool Unrolled>
struct Weighted {
  template <class Blend, class Taps, class In, class Out>
  PIXFUSE_INLINE void run(const Block& block, const Blend& blend, const Taps& taps, In in,
                          Out out) const {
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const int x = Strips::x(strip);
      const int y = Strips::y(strip);
      const int to_last = Pixel::kChannels - 1 - Pixel::channel_at(x);
      const auto samples = in.from(x, y - Reach::kTop);
      const auto results = out.from(x, y);
      const auto term = [&](int mine, int i, int row) {
        const int byte = mine * kSampleBytes + (i - Reach::kLeft) * Pixel::kBytes;
        if constexpr (PerThread == 1) {
          return blend.template term<RowSum>(&samples.template at<T>(byte, row), to_last);
        } else {
          const u32 word = samples.template at<u32>(byte & -kWordBytes, row);
          return static_cast<RowSum>(byte % kWordBytes == 0 ? word & 0xffff : word >> 16);
        }
      };

      // Each row is read once, and added into the sums of all the results that it belongs to.
      decltype(weigh<Sum>(term(0, 0, 0), 0)) sums[PerThread][Reach::kHeight] = {};
      PIXFUSE_UNROLL_BY(Unrolled ? kRowsRead : 1)
      for (int row = 0; row < kRowsRead; ++row) {
        const int done = row - (Reach::kHeight - 1);
        T finished[PerThread];
        PIXFUSE_UNROLL
        for (int mine = 0; mine < PerThread; ++mine) {
          add_row(
              row, [&](int i) { return term(mine, i, row); }, taps.tap, sums[mine]);
          if constexpr (Blend::kIsHighWord) {
            // Here the bias costs nothing, as what the first product is added to.
            sums[mine][0] += blend.bias;
            if (done >= 0) finished[mine] = sums[mine][Reach::kHeight - 1] >> 32;
          } else if (done >= 0) {
            finished[mine] =
                blend.finish(block, block.left + Pixel::pixel_at(x + mine * kSampleBytes),
                             block.top + y + done, to_last, sums[mine][Reach::kHeight - 1]);
          }
        }
        if (done < 0) continue;
        if constexpr (PerThread == 1) {
          results.template at<T>(0, done) = finished[0];
        } else {
          results.template at<u32>(0, done) = permute(finished[0], finished[1], 0x5410);
        }
      }
    }
  }

 private:
  using T = typename Pixel::Sample;
  static constexpr int kSampleBytes = sizeof(T);
  static constexpr int kRowsRead = Strips::kRows + Reach::kHeight - 1;

  /// Afterwards, `sums[j]` has the rows of its window up to row `j`, which is this one.
  template <class Term, class Tap, class Sums>
  static PIXFUSE_INLINE void add_row(int row, Term term, const Tap* taps, Sums* sums) {
    // A sum starts as its first product, since 0 + -0 is not -0.
    const auto add = [](auto& sum, auto product, bool is_first) {
      sum = is_first ? product : sum + product;
    };
    decltype(term(0)) terms[Reach::kWidth];
    decltype(term(0)) row_sum{};
    PIXFUSE_UNROLL
    for (int i = 0; i < Reach::kWidth; ++i) terms[i] = term(i);
    if constexpr (Which != Form::dense) {
      constexpr int kPairs = Which == Form::symmetric ? Reach::kWidth / 2 : 0;
      PIXFUSE_UNROLL
      for (int i = 0; i < Reach::kWidth - kPairs; ++i) {
        const auto both = i < kPairs ? terms[i] + terms[Reach::kWidth - 1 - i] : terms[i];
        add(row_sum, weigh<RowSum>(both, taps[i]), i == 0);
      }
    }
    PIXFUSE_UNROLL
    for (int j = Reach::kHeight - 1; j >= 0; --j) {
      if (Unrolled && (row - j < 0 || row - j >= Strips::kRows)) continue;
      if (j > 0) sums[j] = sums[j - 1];
      if constexpr (Which != Form::dense) {
        add(sums[j], weigh<Sum>(row_sum, taps[Reach::kWidth + j]), j == 0);
      } else {
        PIXFUSE_UNROLL
        for (int i = 0; i < Reach::kWidth; ++i) {
          add(sums[j], weigh<Sum>(terms[i], taps[j * Reach::kWidth + i]), i + j == 0);
        }
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
