// Sauvola's test on an integer tile, by running sums: first down each column, into scratch memory,
// and then along each row.
#pragma once

#include "cuda/kernels/blend.hpp"

namespace pixfuse::cuda::device {

/// Makes `Width` pixels by `Rows` from (`Left`, `Top`). A thread takes `Run` pixels of one channel.
template <int Left, int Top, int Width, int Rows, int Run, class Pixel, class Reach, class Number>
struct LocalThreshold : Sauvola {
  template <class In, class Scratch, class Out>
  PIXFUSE_INLINE void run(const Block& /*block*/, In in, Scratch scratch, Out out) const {
    Sums* columns = scratch.template as<Sums>();
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (int column = thread_index(); column < kColumns; column += kThreads) {
      sum_down(
          in.from((Left - Reach::kLeft) * Pixel::kBytes + column * kSampleBytes, Top - Reach::kTop),
          columns + column);
    }
    sync_block();
    // Neighbouring threads take different rows, which lie in different banks.
    PIXFUSE_KEEP_LOOP
    for (u32 task = thread_index(); task < Rows * kChannels * divide_up(Width, Run);
         task += kThreads) {
      const int y = task % Rows;
      const int first = task / Rows / kChannels * Run;
      const int sample = first * kChannels + task / Rows % kChannels;
      test_along(columns + y * kPitch + sample, least(Run, Width - first),
                 in.from(Left * Pixel::kBytes + sample * kSampleBytes, Top + y),
                 out.from(Left * kChannels + sample, Top + y));
    }
  }

 private:
  using T = typename Pixel::Sample;
  using Sums = Pair<Number>;  ///< Of the samples, and of their squares.
  static constexpr int kChannels = Pixel::kChannels;
  static constexpr int kSampleBytes = sizeof(T);
  static constexpr int kColumns = (Width + Reach::kWidth - 1) * kChannels;
  static constexpr int kPitch = kColumns | 1;

  template <int Pitch>
  static PIXFUSE_INLINE void sum_down(Cursor<Pitch> samples, Sums* column) {
    const auto term = [&](int row) {
      const u32 sample = samples.template at<T>(0, row);
      return Sums{sample, sample * sample};
    };
    Sums sums{};
    PIXFUSE_UNROLL
    for (int row = 0; row < Reach::kHeight - 1; ++row) sums = sums + term(row);
    PIXFUSE_UNROLL
    for (int y = 0; y < Rows; ++y) {
      column[y * kPitch] = sums = sums + term(y + Reach::kHeight - 1);
      sums = sums - term(y);
    }
  }

  template <class From, class To>
  PIXFUSE_INLINE void test_along(const Sums* columns, int pixels, From samples, To results) const {
    Sums sums{};
    PIXFUSE_UNROLL
    for (int i = 0; i < Reach::kWidth - 1; ++i) sums = sums + columns[i * kChannels];
    PIXFUSE_UNROLL
    for (int x = 0; x < Run; ++x) {
      if (Width % Run != 0 && x >= pixels) break;
      sums = sums + columns[(x + Reach::kWidth - 1) * kChannels];
      const bool bright =
          passes(samples.template at<T>(x * Pixel::kBytes, 0), sums.first, sums.second);
      results.template at<u8>(x * kChannels, 0) = bright ? 255 : 0;
      sums = sums - columns[x * kChannels];
    }
  }
};

}  // namespace pixfuse::cuda::device
