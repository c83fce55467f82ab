// Sauvola's test on an integer tile, by running sums: first down each column, into scratch memory,
// and then along each row.
//
// Most GPUs are slow at doubles. So a thread tests its run in floats, and again in doubles only if
// a verdict was closer than their error.
#pragma once

#include "cuda/kernels/blend.hpp"

namespace pixfuse::cuda::device {

/// Makes `Width` pixels by `Rows` from (`Left`, `Top`). A thread takes `Run` pixels of one channel.
/// With one channel, `Left`, `Width` and `Run` are whole words of the result.
template <int Left, int Top, int Width, int Rows, int Run, int SumsPitch, class Pixel, class Reach,
          class Number>
struct LocalThreshold : LocalThresholdData {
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
    const Sums at_start = sums;
    bool is_sure = true;
    // The rows of a tile share banks, so single bytes would cost more than all the sums.
    constexpr int kGroup = kChannels == 1 ? kWordBytes : 1;
    using Loaded = Either<kChannels == 1, u32, T>;
    PIXFUSE_UNROLL
    for (int first = 0; first < Run; first += kGroup) {
      if (Width % Run != 0 && first >= pixels) break;
      u32 leads[kWordBytes] = {};
      PIXFUSE_UNROLL
      for (int x = first; x < first + kGroup; ++x) {
        sums = sums + columns[(x + Reach::kWidth - 1) * kChannels];
        const int skew = x * Pixel::kBytes % sizeof(Loaded);
        const u32 loaded = samples.template at<Loaded>(x * Pixel::kBytes - skew, 0);
        leads[x - first] = bits_of(lead_of_dark(loaded >> 8 * skew & kMax<T>, sums, is_sure));
        sums = sums - columns[x * kChannels];
      }
      // A byte of each sign.
      const u32 mask = kGroup == 1 ? static_cast<int>(leads[0]) >> 31
                                   : permute(permute(leads[0], leads[1], 0xfb),
                                             permute(leads[2], leads[3], 0xfb), 0x5410);
      results.template at<Either<kChannels == 1, u32, u8>>(first * kChannels, 0) = mask;
    }
    if (is_sure) return;

    sums = at_start;
    PIXFUSE_KEEP_LOOP
    for (int x = 0; x < pixels; ++x) {
      sums = sums + columns[(x + Reach::kWidth - 1) * kChannels];
      const bool is_bright =
          test.passes(samples.template at<T>(x * Pixel::kBytes, 0), sums.first, sums.second);
      results.template at<u8>(x * kChannels, 0) = is_bright ? 255 : 0;
      sums = sums - columns[x * kChannels];
    }
  }

  /// The right side of the last test of `passes`, less its left.
  PIXFUSE_INLINE float lead_of_dark(u32 value, Sums sums, bool& is_sure) const {
    const auto sum = static_cast<float>(static_cast<u32>(sums.first));
    const float squares = rough_float(sums.second);
    const float sum_squared = sum * sum;
    const float excess = fused_multiply_add(count, static_cast<float>(opaque(value)), -keep * sum);
    const float spread = fused_multiply_add(of_squares, squares, -of_sum * sum_squared);
    const float lead = fused_multiply_add(sum_squared, spread, -excess * unsigned_part(excess));
    // A black window has no error, and a lead of 0.
    const float error = fused_multiply_add(
        sum_squared, fused_multiply_add(doubt_of_squares, squares, doubt), -0x1p-126F);
    is_sure &= unsigned_part(lead) > error;
    return lead;
  }
};

}  // namespace pixfuse::cuda::device
