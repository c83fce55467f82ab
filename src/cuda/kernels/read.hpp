// The source of every pass: reads the stored image through the host's tables.
//
// The tables hold all geometry and the first window's border, so nothing here knows of either. A
// chunk whose samples lie side by side in a stored row is a run, and takes wide loads. The others
// (at an edge, or all of them in a resize) are gathered by the byte. No load leaves a row.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// Fills `Across` chunks by `Rows` from (`X`, `Y`), with `Channels` after the points.
template <int X, int Y, int Across, int Rows, int Channels>
struct Read : ReadData {
  template <class Points, class Out>
  PIXFUSE_INLINE void run(const Block& block, Points points, Out out) const {
    const bool is_aligned = (runs_aligned & block.frames.input_aligned) != 0;
    const Columns columns = is_aligned ? aligned : unaligned;
    const Span words = load(block.table(columns.gathers) + grid_x());
    if (is_aligned) {
      read_runs<true>(block, aligned, points, out);
    } else {
      read_runs<false>(block, unaligned, points, out);
    }
    if (words.count > 0) gather(block, columns, words, points, out);
  }

 private:
  /// A thread keeps to one column of chunks, and takes every `kGroups`th row.
  static constexpr int kGroups = kThreads / Across;
  static constexpr int kSteps = divide_up(Rows, kGroups);

  /// The registers that a thread may give to loads in flight.
  static constexpr int kWordsInFlight = 40;

  template <bool Aligned, class Points, class Out>
  PIXFUSE_INLINE void read_runs(const Block& block, const Columns& columns, Points points,
                                Out out) const {
    // A run that starts off a boundary lies in one chunk more.
    constexpr int kChunks = Points::kRatio + (Aligned ? 0 : 1);
    constexpr int kBatch = divide_up(kSteps, divide_up(kSteps, kWordsInFlight / (4 * kChunks)));

    const int group = thread_index() / Across;
    const int column = thread_index() % Across;
    if (group >= kGroups) return;
    const int x = X + column * kChunkBytes;
    const int offset = load(block.table(columns.chunks) + grid_x() * Across + column);
    int stored_rows[kSteps];
    PIXFUSE_UNROLL
    for (int step = 0; step < kSteps; ++step) {
      const int row = group + step * kGroups;
      const bool exists = (step + 1) * kGroups <= Rows || row < Rows;
      stored_rows[step] = exists ? load(block.table(rows) + block.top + row) : kSkip;
    }
    if (offset == kSkip) return;

    PIXFUSE_UNROLL
    for (int first = 0; first < kSteps; first += kBatch) {
      Words<4 * kChunks> loaded[kBatch];
      u32 skews[kBatch];
      PIXFUSE_UNROLL
      for (int i = 0; i < least(kBatch, kSteps - first); ++i) {
        const int row = stored_rows[first + i];
        const u8* start = block.input() + offset + row * block.frames.input_pitch;
        skews[i] = Aligned ? 0 : skew_of(start);
        if ((row | offset) >= 0) loaded[i] = load_chunks<kChunks>(start - skews[i]);
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < least(kBatch, kSteps - first); ++i) {
        const int y = Y + group + (first + i) * kGroups;
        const int code = least(stored_rows[first + i], offset);
        if (code < 0) {
          if (code != kSkip)
            out.put(x, y, load(reinterpret_cast<const Chunk*>(fill(block, code, x))));
        } else if constexpr (Aligned) {
          out.put(x, y, points(loaded[i]));
        } else {
          out.put(x, y, points(drop_bytes(loaded[i], skews[i])));
        }
      }
    }
  }

  template <int Count>
  static PIXFUSE_INLINE Words<4 * Count> load_chunks(const u8* start) {
    Words<4 * Count> words;
    PIXFUSE_UNROLL
    for (int i = 0; i < Count; ++i) {
      const Chunk chunk = load(reinterpret_cast<const Chunk*>(start) + i);
      PIXFUSE_UNROLL
      for (int j = 0; j < 4; ++j) words.word[4 * i + j] = chunk.word[j];
    }
    return words;
  }

  /// The bytes of a fill from `x` to the end of its chunk.
  PIXFUSE_INLINE const u8* fill(const Block& block, int code, int x) const {
    constexpr int kPeriod = Channels == 3 ? sizeof(Fill) : kChunkBytes;
    constexpr int kWholePeriods = divide_up(-X, kPeriod) * kPeriod;
    const u32 phase = static_cast<u32>(x + kWholePeriods) % kPeriod;
    return reinterpret_cast<const u8*>(block.table(fills) + (-1 - code)) + phase;
  }

  /// A thread takes one word of several rows, so that it looks its samples up once.
  template <class Points, class Out>
  PIXFUSE_INLINE void gather(const Block& block, const Columns& columns, Span words, Points points,
                             Out out) const {
    constexpr int kBatch = Points::kRatio == 1 ? 8 : 2;
    constexpr u32 kBatches = divide_up(Rows, kBatch);
    const u32 count = words.count;
    const u32 groups = greatest(kThreads / count, 1U);

    PIXFUSE_KEEP_LOOP
    for (u32 task = thread_index(); task < count * groups; task += kThreads) {
      const int word = words.first + static_cast<int>(task % count);
      const int x = load(block.table(columns.xs) + word);
      const Places from = load(block.table(columns.from) + word);
      PIXFUSE_KEEP_LOOP
      for (u32 batch = task / count; batch < kBatches; batch += groups) {
        gather_rows<kBatch>(block, from, x, batch * kBatch, points, out);
      }
    }
  }

  template <int Count, class Points, class Out>
  PIXFUSE_INLINE void gather_rows(const Block& block, const Places& from, int x, int first,
                                  Points points, Out out) const {
    constexpr int kRatio = Points::kRatio;
    int stored_rows[Count];
    PIXFUSE_UNROLL
    for (int i = 0; i < Count; ++i) {
      const bool exists = Rows % Count == 0 || first + i < Rows;
      stored_rows[i] = exists ? load(block.table(rows) + block.top + first + i) : kSkip;
    }

    // An enlarged image repeats its rows, and a repeat is not loaded again.
    const auto is_new = [&](int i) { return i == 0 || stored_rows[i] != stored_rows[i - 1]; };
    u32 bytes[Count][kWordBytes * kRatio];
    int any_code = 0;
    PIXFUSE_UNROLL
    for (int i = 0; i < Count; ++i) {
      any_code |= stored_rows[i];
      if (!is_new(i)) continue;
      const u8* row = block.input() + greatest(stored_rows[i], 0) * block.frames.input_pitch;
      PIXFUSE_UNROLL
      for (int j = 0; j < kWordBytes * kRatio; ++j) {
        bytes[i][j] =
            load(row + static_cast<u32>(greatest(from.sample[j / kRatio], 0)) + j % kRatio);
      }
    }

    Words<1> results[Count];
    PIXFUSE_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (!is_new(i)) {
        results[i] = results[greatest(i - 1, 0)];
        continue;
      }
      Words<kRatio> packed;
      PIXFUSE_UNROLL
      for (int j = 0; j < kRatio; ++j) {
        const u32* four = bytes[i] + kWordBytes * j;
        packed.word[j] = pack_bytes<0>(four[0], four[1], four[2], four[3]);
      }
      results[i] = points(packed);
    }

    if ((any_code | from.sample[0] | from.sample[1] | from.sample[2] | from.sample[3]) >= 0) {
      PIXFUSE_UNROLL
      for (int i = 0; i < Count; ++i) out.put(x, Y + first + i, results[i]);
      return;
    }
    PIXFUSE_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (stored_rows[i] == kSkip) continue;
      PIXFUSE_UNROLL
      for (int j = 0; j < kWordBytes; ++j) {
        const int code = least(stored_rows[i], from.sample[j]);
        if (code == kSkip) continue;
        const u8 sample = code < 0 ? load(fill(block, code, x) + j) : results[i].word[0] >> 8 * j;
        out.put_sample(x + j, Y + first + i, sample);
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
