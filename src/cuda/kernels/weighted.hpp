// A linear window by plain multiplying and adding, for what the tensor cores cannot do: `u16`,
// `f32`, alpha, and very large taps. A thread walks down a strip one sample wide.
#pragma once

#include "cuda/kernels/blend.hpp"

namespace pixfuse::cuda::device {

/// The taps are arguments, so that they take no registers. Separable ones are the row's and then
/// the column's, and their rows are summed as `RowSum`.
template <class Tap, int Count>
struct alignas(8) Taps {
  Tap tap[Count];
};

template <class Strips, class Pixel, class Reach, bool IsSeparable, class RowSum, class Sum>
struct Weighted {
  template <class Blend, class Taps, class In, class Out>
  PIXFUSE_INLINE void run(const Block& block, const Blend& blend, const Taps& taps, In in,
                          Out out) const {
    using T = typename Pixel::Sample;
    constexpr int kRowsRead = Strips::kRows + Reach::kHeight - 1;
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const int x = Strips::x(strip);
      const int y = Strips::y(strip);
      const int to_last = Pixel::kChannels - 1 - Pixel::channel_at(x);
      const auto samples = in.from(x - Reach::kLeft * Pixel::kBytes, y - Reach::kTop);
      const auto results = out.from(x, y);
      const auto term = [&](int i, int row) {
        return blend.template term<RowSum>(&samples.template at<T>(i * Pixel::kBytes, row),
                                           to_last);
      };

      // Each row is read once, and added into the sums of all the results that it belongs to.
      decltype(weigh<Sum>(term(0, 0), 0)) sums[Strips::kRows];
      PIXFUSE_UNROLL
      for (int row = 0; row < kRowsRead; ++row) {
        add_row(
            row, [&](int i) { return term(i, row); }, taps.tap, sums);
        const int done = row - (Reach::kHeight - 1);
        if (done < 0) continue;
        results.template at<T>(0, done) = blend.finish(block, block.left + Pixel::pixel_at(x),
                                                       block.top + y + done, to_last, sums[done]);
      }
    }
  }

 private:
  template <class Term, class Tap, class Sums>
  static PIXFUSE_INLINE void add_row(int row, Term term, const Tap* taps, Sums* sums) {
    // A sum starts as its first product, since 0 + -0 is not -0.
    const auto add = [](auto& sum, auto product, bool is_first) {
      sum = is_first ? product : sum + product;
    };
    decltype(term(0)) terms[Reach::kWidth];
    decltype(term(0)) row_sum{};
    PIXFUSE_UNROLL
    for (int i = 0; i < Reach::kWidth; ++i) {
      terms[i] = term(i);
      if constexpr (IsSeparable) add(row_sum, weigh<RowSum>(terms[i], taps[i]), i == 0);
    }
    PIXFUSE_UNROLL
    for (int j = 0; j < Reach::kHeight; ++j) {
      if (row - j < 0 || row - j >= Strips::kRows) continue;
      if constexpr (IsSeparable) {
        add(sums[row - j], weigh<Sum>(row_sum, taps[Reach::kWidth + j]), j == 0);
      } else {
        PIXFUSE_UNROLL
        for (int i = 0; i < Reach::kWidth; ++i) {
          add(sums[row - j], weigh<Sum>(terms[i], taps[j * Reach::kWidth + i]), i + j == 0);
        }
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
