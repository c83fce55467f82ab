// Resampling, as the source of a pass. The ratios and filters are all in the host's tables.
//
// A thread makes one column of samples. It filters a batch of stored rows along their length, and
// adds those results into the sums of the rows that need them. So nothing here grows with the
// ratio, and no thread waits for another.
#pragma once

#include "cuda/kernels/blend.hpp"

namespace pixfuse::cuda::device {

template <class Strips, int Slot, class Pixel, bool Alpha>
struct Resample : ResampleData {
  template <class Scratch, class Out>
  PIXFUSE_INLINE void run(const Block& block, Scratch scratch, Out out) const {
    Sums* sums = scratch.template as<Sums>() + thread_index();
    const Span mine = load(block.table(batches_of_block) + block.grid_row());
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const int x = Strips::x(strip);
      const int column = block.left + Pixel::pixel_at(x) - first_column;
      if (column < 0 || column >= column_count) continue;
      const int channel = Pixel::channel_at(x);
      const Span taps = load(block.table(columns) + column);

      PIXFUSE_UNROLL
      for (int y = 0; y < Strips::kRows; ++y) sums[y * kThreads] = nothing(keeps_height);
      PIXFUSE_KEEP_LOOP
      for (u32 i = 0; i < mine.count; ++i) {
        const RowBatch batch = load_batch(block.table(batches) + mine.first + i);
        Sums terms[kBatchRows];
        filter_rows(block, batch, column, taps, channel, terms);
        add_rows(block, batch, terms, sums);
      }
      const auto results = out.from(x, Strips::kY);
      PIXFUSE_UNROLL
      for (int y = 0; y < Strips::kRows; ++y) {
        results.template at<T>(0, y) = finish(sums[y * kThreads], channel, keeps_height);
      }
    }
  }

 private:
  using T = typename Pixel::Sample;
  using Sum = Either<kIsReal<T>, double, Either<sizeof(T) == 1 && !Alpha, int, i64>>;
  using Sums = Either<Alpha, Pair<Sum>, Sum>;
  static constexpr int kChannels = Pixel::kChannels;

  // An axis that keeps its size has one tap, which must change nothing: no weighting by alpha, and
  // no 0 in place of -0.

  static PIXFUSE_INLINE Sums nothing(int keeps) {
    return Sums{static_cast<Sum>(keeps != 0 ? -0.0 : 0.0)};
  }

  static PIXFUSE_INLINE Sums term(T sample, T alpha, int channel, int keeps) {
    if constexpr (Alpha) {
      const bool weighs = channel != kChannels - 1 && keeps == 0;
      return {times_alpha<T, Sum>(sample, weighs ? alpha : 1), static_cast<Sum>(alpha)};
    } else {
      return sample;
    }
  }

  static PIXFUSE_INLINE T finish(Sums sums, int channel, int keeps) {
    if constexpr (!Alpha) {
      return resampled<T>(sums);
    } else if (channel == kChannels - 1 || keeps != 0) {
      return resampled<T>(sums.first);
    } else if constexpr (kIsReal<T>) {
      return static_cast<T>(real_weighted_colour(sums.first, sums.second));
    } else {
      return weighted_colour<T>(sums.first, sums.second);
    }
  }

  static PIXFUSE_INLINE RowBatch load_batch(const RowBatch* batch) {
    const auto part = [&](int i) { return load(reinterpret_cast<const Chunk*>(batch) + i); };
    const Chunk parts[] = {part(0), part(1), part(2)};
    return reinterpret_cast<const RowBatch&>(parts);
  }

  /// Gives the terms of the vertical sums.
  PIXFUSE_INLINE void filter_rows(const Block& block, const RowBatch& batch, int column, Span taps,
                                  int channel, Sums (&terms)[kBatchRows]) const {
    constexpr int kTapsAtOnce = 4;
    const int to_last = Alpha ? kChannels - 1 - channel : 0;
    const Stored image = block.stored(Slot);
    const Stored from{settled(image.data + (taps.first * kChannels + channel) * sizeof(T)),
                      image.pitch};
    const T* samples[kBatchRows];
    PIXFUSE_UNROLL
    for (int j = 0; j < kBatchRows; ++j) {
      samples[j] = from.row<const T>(batch.rows[j]);
      terms[j] = nothing(keeps_width);
    }

    const int* weights = block.table(column_weights) + column;
    PIXFUSE_KEEP_LOOP
    for (int left = taps.count; left > 0; left -= kTapsAtOnce) {
      PIXFUSE_UNROLL
      for (int i = 0; i < kTapsAtOnce; ++i, weights += column_count) {
        if (i >= left) break;
        const int weight = load(weights);
        PIXFUSE_UNROLL
        for (int j = 0; j < kBatchRows; ++j) {
          const T* sample = samples[j] + i * kChannels;
          terms[j] =
              terms[j] +
              weigh<Sum>(term(load(sample), load(sample + to_last), channel, keeps_width), weight);
        }
      }
      if (left <= kTapsAtOnce) break;
      PIXFUSE_UNROLL
      for (const T*& sample : samples) sample += kTapsAtOnce * kChannels;
    }

    PIXFUSE_UNROLL
    for (Sums& sums : terms) {
      T alpha{};
      if constexpr (Alpha) alpha = resampled<T>(sums.second);
      sums = term(finish(sums, channel, keeps_width), alpha, channel, keeps_height);
    }
  }

  PIXFUSE_INLINE void add_rows(const Block& block, const RowBatch& batch,
                               const Sums (&terms)[kBatchRows], Sums* sums) const {
    const auto* weights =
        reinterpret_cast<const Chunk*>(block.table(batch_weights) + batch.weights);
    Sums* result = sums + batch.first_result * kThreads;
    PIXFUSE_KEEP_LOOP
    for (int i = 0; i < batch.result_count; ++i, weights += 2, result += kThreads) {
      const Chunk halves[] = {load(weights), load(weights + 1)};
      Sums sum = *result;
      PIXFUSE_UNROLL
      for (int j = 0; j < kBatchRows; ++j) {
        const int weight = static_cast<int>(halves[j / 4].word[j % 4]);
        if (!kIsReal<T> || weight != kNoTap) sum = sum + weigh<Sum>(terms[j], weight);
      }
      *result = sum;
    }
  }
};

}  // namespace pixfuse::cuda::device
