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
    if constexpr (kOnlyCopies<Points, Out>) {
      if (holds(interior.lefts, block.left) && holds(interior.tops, block.top)) {
        if (is_aligned) return copy_interior<Chunk>(block, out);
        if (is_interior_in_words(block)) return copy_interior<u32>(block, out);
      }
    }
    if (is_aligned) {
      read_runs<true>(block, aligned, points, out);
    } else {
      read_runs<false>(block, unaligned, points, out);
    }
    const Columns& columns = is_aligned ? aligned : unaligned;
    if (!holds(columns.all_runs, grid_x())) {
      Gather<First, Points, Out>::run(block, *this, columns, points, out);
    }
  }

 private:
  /// A thread keeps to one column of chunks, and takes every `kGroups`th row.
  static constexpr int kGroups = kThreads / First::kAcross;
  static constexpr int kSteps = divide_up(First::kRows, kGroups);

  template <class Points, class Out>
  static constexpr bool kOnlyCopies = !Shuffles && kSame<Points, Identity> && Out::kIsShared;

  static PIXFUSE_INLINE bool holds(Span span, u32 value) { return value - span.first < span.count; }

  static PIXFUSE_INLINE bool has_row(int group, int step) {
    return (step + 1) * kGroups <= First::kRows || group < First::kRows % kGroups;
  }

  PIXFUSE_INLINE bool is_interior_in_words(const Block& block) const {
    const Stored image = block.stored(First::kSlot);
    return ((skew_of(image.data) + first_byte_of(block)) | image.pitch) % kWordBytes == 0;
  }

  PIXFUSE_INLINE u32 first_byte_of(const Block& block) const {
    return interior.first_byte + (block.left - interior.lefts.first) * First::kPixelBytes;
  }

  /// A thread takes a chunk's worth of each of its rows, in pieces that lie beside its neighbours'.
  template <class Piece, class Out>
  PIXFUSE_INLINE void copy_interior(const Block& block, Out out) const {
    constexpr int kPieceBytes = sizeof(Piece);
    const int group = thread_index() / First::kAcross;
    const int x = thread_index() % First::kAcross * kPieceBytes;
    if (group >= kGroups) return;
    const Stored image = block.stored(First::kSlot);
    const u32 top = block.top - interior.tops.first;
    const u8* from = image.row(interior.first_row + interior.row_step * (top + group)) +
                     (first_byte_of(block) + x);
    const i64 stride = (interior.row_step < 0 ? -image.pitch : image.pitch) * kGroups;
    const auto to = out.from(First::kX + x, First::kY + group);
    PIXFUSE_UNROLL
    for (int step = 0; step < kSteps; ++step) {
      PIXFUSE_UNROLL
      for (int at = 0; at < First::kAcross * kChunkBytes; at += First::kAcross * kPieceBytes) {
        if (has_row(group, step))
          start_copy(&to.template at<Piece>(at, step * kGroups), from + at, 0);
      }
      if (step + 1 < kSteps) from = settled(from + stride);
    }
  }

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
      const bool exists = has_row(group, step);
      rows[step] = exists ? load(my_rows + step * kGroups) : kSkip;
      if (exists) any_code |= rows[step];
    }

    const int x = First::kX + column * kChunkBytes;
    const auto to = out.from(x, First::kY + group);
    const Stored image = block.stored(First::kSlot);
    if constexpr (Aligned && kOnlyCopies<Points, Out>) {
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
