// The usual source of a pass. A chunk whose samples lie side by side in a stored row is a run, and
// takes wide loads; gather.hpp reads the rest. No load leaves a row.
#pragma once

#include "cuda/kernels/gather.hpp"
#include "cuda/kernels/points.hpp"

namespace pixfuse::cuda::device {

/// With `Shuffles`, a chunk may take the samples of its run in any order, and repeat them, as an
/// enlarged image does. A thread has loads for up to `InFlight` registers under way at once.
template <class First, bool Shuffles, int InFlight>
struct Read : ReadData {
  template <class Points, class Out>
  PIXFUSE_INLINE void run(const Block& block, Points points, Out out) const {
    const bool is_aligned = runs_aligned != 0 && block.stored(First::kSlot).aligned;
    if (is_aligned) {
      read_runs<true>(block, aligned, points, out);
    } else {
      read_runs<false>(block, unaligned, points, out);
    }
    const Columns& columns = is_aligned ? aligned : unaligned;
    if (static_cast<u32>(grid_x() - columns.all_runs.first) >= columns.all_runs.count) {
      Gather<First, Points, Out>::run(block, *this, columns, points, out);
    }
  }

 private:
  /// A thread keeps to one column of chunks, and takes every `kGroups`th row.
  static constexpr int kGroups = kThreads / First::kAcross;
  static constexpr int kSteps = divide_up(First::kRows, kGroups);

  template <bool Aligned, class Points, class Out>
  PIXFUSE_INLINE void read_runs(const Block& block, const Columns& columns, Points points,
                                Out out) const {
    const int group = thread_index() / First::kAcross;
    const int column = thread_index() % First::kAcross;
    if (group >= kGroups) return;
    const int entry = grid_x() * First::kAcross + column;
    const int offset = load(block.table(columns.chunks) + entry);
    const Chunk order = Shuffles ? load(block.table(columns.orders) + entry) : Chunk{};
    const int* my_rows = rows_from(block, *this, group);
    int rows[kSteps];
    int any_code = offset;
    PIXFUSE_UNROLL
    for (int step = 0; step < kSteps; ++step) {
      const bool exists = (step + 1) * kGroups <= First::kRows || group < First::kRows % kGroups;
      rows[step] = exists ? load(my_rows + step * kGroups) : kSkip;
      if (exists) any_code |= rows[step];
    }

    const int x = First::kX + column * kChunkBytes;
    const auto to = out.from(x, First::kY + group);
    const Stored image = block.stored(First::kSlot);
    if constexpr (Aligned && !Shuffles && kSame<Points, Identity> && Out::kIsShared) {
      const u8* first = settled(image.data + offset);
      PIXFUSE_UNROLL
      for (int step = 0; step < kSteps; ++step) {
        start_copy(&to.template at<Chunk>(0, step * kGroups),
                   first + static_cast<u32>(rows[step]) * image.pitch, offset | rows[step]);
      }
    } else if (offset >= 0) {
      const auto finish = [&](auto run) {
        return Shuffles ? shuffle(points(run), order) : points(run);
      };
      copy_column<Aligned, Points::kRatio>(image, offset, rows, finish, to);
    }
    if (any_code >= 0 || offset == kSkip) return;
    PIXFUSE_KEEP_LOOP
    for (int y = 0; y + group < First::kRows; y += kGroups) {
      const int code = least(load(my_rows + y), offset);
      if (code >= 0 || code == kSkip) continue;
      const u8* fill = fill_of(block, *this, code) + First::phase(x);
      to.put(0, y, load(reinterpret_cast<const Chunk*>(fill)));
    }
  }

  template <bool Aligned, int Ratio, class Finish, class To>
  static PIXFUSE_INLINE void copy_column(const Stored& image, int offset, const int (&rows)[kSteps],
                                         Finish finish, To to) {
    // A run that starts off a boundary lies in one chunk more.
    constexpr int kChunks = Ratio + (Aligned ? 0 : 1);
    constexpr int kBatches = divide_up(kSteps, greatest(InFlight / (4 * kChunks), 1));
    constexpr int kBatch = divide_up(kSteps, kBatches);

    const u8* column = settled(image.data + offset);
    PIXFUSE_UNROLL
    for (int first = 0; first < kSteps; first += kBatch) {
      Words<4 * kChunks> loaded[kBatch];
      u32 skews[kBatch];
      PIXFUSE_UNROLL
      for (int i = 0; i < least(kBatch, kSteps - first); ++i) {
        const u8* start = in_row(image, column, rows[first + i]);
        skews[i] = Aligned ? 0 : skew_of(start);
        loaded[i] = load_chunks<kChunks>(start - skews[i]);
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < least(kBatch, kSteps - first); ++i) {
        Chunk chunk;
        if constexpr (Aligned) {
          chunk = finish(loaded[i]);
        } else {
          chunk = finish(drop_bytes(loaded[i], skews[i]));
        }
        if (rows[first + i] >= 0) to.put(0, (first + i) * kGroups, chunk);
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

  /// For each word, the low half of its order picks bytes from both halves of the run, and the high
  /// half picks between those.
  static PIXFUSE_INLINE Chunk shuffle(Chunk run, Chunk order) {
    Chunk chunk;
    PIXFUSE_UNROLL
    for (int i = 0; i < 4; ++i) {
      chunk.word[i] =
          permute(permute(run.word[0], run.word[1], order.word[i]),
                  permute(run.word[2], run.word[3], order.word[i]), order.word[i] >> 16);
    }
    return chunk;
  }
};

}  // namespace pixfuse::cuda::device
