// Resampling, as the source of a pass. The ratios and filters are all in the host's tables.
//
// A thread makes one column of samples. It filters a batch of stored rows along their length, and
// adds those results into the sums of the rows that need them. So nothing here grows with the
// ratio, and no thread waits for another.
#pragma once

#include "cuda/kernels/resampling.hpp"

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
      for (int y = 0; y < Strips::kRows; ++y) sums[y * kThreads] = Pass::nothing(keeps_height);
      PIXFUSE_KEEP_LOOP
      for (u32 i = 0; i < mine.count; ++i) {
        const RowBatch batch = load_batch(block.table(batches) + mine.first + i);
        Term terms[kBatchRows];
        filter_rows(block, batch, column, taps, channel, terms);
        add_rows(block, batch, terms, sums);
      }
      const auto results = out.from(x, Strips::kY);
      PIXFUSE_UNROLL
      for (int y = 0; y < Strips::kRows; ++y) {
        results.template at<T>(0, y) =
            Pass::finish(sums[y * kThreads], sums[y * kThreads], channel, keeps_height);
      }
    }
  }

 private:
  using T = typename Pixel::Sample;
  using Pass = ExactPass<Pixel, Alpha>;
  using Sums = typename Pass::Sums;
  using Term = typename Pass::Term;
  static constexpr int kChannels = Pixel::kChannels;

  static PIXFUSE_INLINE RowBatch load_batch(const RowBatch* batch) {
    const auto part = [&](int i) { return load(reinterpret_cast<const Chunk*>(batch) + i); };
    const Chunk parts[] = {part(0), part(1), part(2)};
    return reinterpret_cast<const RowBatch&>(parts);
  }

  /// Gives the terms of the vertical sums.
  PIXFUSE_INLINE void filter_rows(const Block& block, const RowBatch& batch, int column, Span taps,
                                  int channel, Term (&terms)[kBatchRows]) const {
    constexpr int kTapsAtOnce = 4;
    Sums sums[kBatchRows];
    const int to_last = Alpha ? kChannels - 1 - channel : 0;
    const Stored image = block.stored(Slot);
    const Stored from{settled(image.data + (taps.first * kChannels + channel) * sizeof(T)),
                      image.pitch};
    const T* samples[kBatchRows];
    PIXFUSE_UNROLL
    for (int j = 0; j < kBatchRows; ++j) {
      samples[j] = from.row<const T>(batch.rows[j]);
      sums[j] = Pass::nothing(keeps_width);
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
          const Term term = Pass::term(load(sample), load(sample + to_last), channel, keeps_width);
          sums[j] = Pass::add(sums[j], term, weight);
        }
      }
      if (left <= kTapsAtOnce) break;
      PIXFUSE_UNROLL
      for (const T*& sample : samples) sample += kTapsAtOnce * kChannels;
    }

    PIXFUSE_UNROLL
    for (int j = 0; j < kBatchRows; ++j) {
      terms[j] = Pass::term(Pass::finish(sums[j], sums[j], channel, keeps_width),
                            Pass::alpha_of(sums[j]), channel, keeps_height);
    }
  }

  PIXFUSE_INLINE void add_rows(const Block& block, const RowBatch& batch,
                               const Term (&terms)[kBatchRows], Sums* sums) const {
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
        if (!kIsReal<T> || weight != kNoTap) sum = Pass::add(sum, terms[j], weight);
      }
      *result = sum;
    }
  }
};

}  // namespace pixfuse::cuda::device
