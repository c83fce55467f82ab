// Sauvola's test on an integer tile, by running sums: first down each column, into scratch memory,
// and then along each row.
#pragma once

#include "cuda/kernels/blend.hpp"

namespace pixfuse::cuda::device {

/// Makes `Width` pixels by `Rows` from (`Left`, `Top`). A thread takes `Run` pixels of one channel.
/// With one channel, `Left`, `Width` and `Run` are whole words of the result.
template <int Left, int Top, int Width, int Rows, int Run, int SumsPitch, class Pixel, class Reach,
          class Number>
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
    // Neighbouring threads take the channels of different rows, whose sums lie in different banks.
    PIXFUSE_KEEP_LOOP
    for (u32 task = thread_index(); task < Rows * kChannels * divide_up(Width, Run);
         task += kThreads) {
      const int y = task / kChannels % Rows;
      const int first = task / kChannels / Rows * Run;
      const int sample = first * kChannels + task % kChannels;
      test_along(columns + y * SumsPitch + sample, least(Run, Width - first),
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
      column[y * SumsPitch] = sums = sums + term(y + Reach::kHeight - 1);
      sums = sums - term(y);
    }
  }

  template <class From, class To>
  PIXFUSE_INLINE void test_along(const Sums* columns, int pixels, From samples, To results) const {
    Sums sums{};
    PIXFUSE_UNROLL
    for (int i = 0; i < Reach::kWidth - 1; ++i) sums = sums + columns[i * kChannels];
    // The rows of a tile share banks, so single bytes would cost more than all the sums.
    constexpr int kGroup = kChannels == 1 ? kWordBytes : 1;
    using Loaded = Either<kChannels == 1, u32, T>;
    PIXFUSE_UNROLL
    for (int first = 0; first < Run; first += kGroup) {
      if (Width % Run != 0 && first >= pixels) break;
      u32 mask = 0;
      PIXFUSE_UNROLL
      for (int x = first; x < first + kGroup; ++x) {
        sums = sums + columns[(x + Reach::kWidth - 1) * kChannels];
        const int skew = x * Pixel::kBytes % sizeof(Loaded);
        const u32 loaded = samples.template at<Loaded>(x * Pixel::kBytes - skew, 0);
        if (is_bright(loaded >> 8 * skew & kMax<T>, sums)) mask |= 255U << 8 * (x - first);
        sums = sums - columns[x * kChannels];
      }
      results.template at<Either<kChannels == 1, u32, u8>>(first * kChannels, 0) = mask;
    }
  }

  /// `passes`, for sums that are exact: then neither `factor` nor `spread` can be negative.
  PIXFUSE_INLINE bool is_bright(u32 value, Sums sums) const {
    const auto sum = static_cast<double>(sums.first);
    const double excess = times_count(value) - keep * sum;
    const double factor = gain * sum;
    const double spread = times_count(sums.second) - sum * sum;
    return excess * unsigned_part(excess) > factor * factor * spread;
  }

  /// Rounded once, as a product is, but with no conversion: those are slower than all the rest.
  PIXFUSE_INLINE double times_count(u64 whole) const {
    constexpr double kWhole = 0x1p52;
    return fused_multiply_add(count, double_of(bits_of(kWhole) | whole), count * -kWhole);
  }
};

}  // namespace pixfuse::cuda::device
