// Resampling by a modest ratio on the tensor cores, as the source of a pass.
//
// A block takes its tile in rounds of up to eight strips, each 16 samples wide. In a round, the
// stored rows under the tile stream through shared memory, and each warp filters them along one
// strip, whose weights it holds. The warps then filter those results down. Both passes are banded
// products, as in separable.hpp, but every strip has bands of its own:
//
//     stored rows --stream--> ring --along--> between --down--> tile
//
// In the first product, lane `4 g + t` takes 8 samples that lie side by side: its terms of one
// slice, and then of the next.
#pragma once

#include "cuda/kernels/row_stream.hpp"
#include "cuda/kernels/strip_weights.hpp"

namespace pixfuse::cuda::device {

/// `Left`, `Top`     where the tile starts, in bytes and rows
/// `Across`, `Down`  its strips of 16 by 16 samples, for each plane
/// `Round`           the strips across that a round takes
/// `Chunks`, `Rows`  the most that a round reads
/// `Pitch`           of those rows in the ring
/// `BatchRows`, `Depth`  the rows of a batch, and the batches in the ring
/// `DownParts`       the warps that share out a row of strips in the second pass; it divides
/// `Round`
template <int Left, int Top, int Across, int Down, int Round, int Chunks, int Rows, int Pitch,
          int BatchRows, int Depth, int DownParts>
struct StagedShape {
  static constexpr int kLeft = Left;
  static constexpr int kTop = Top;
  static constexpr int kAcross = Across;
  static constexpr int kDown = Down;
  static constexpr int kRound = Round;
  static constexpr int kChunks = Chunks;
  static constexpr int kRows = Rows;
  static constexpr int kPitch = Pitch;
  static constexpr int kDownParts = DownParts;
  static constexpr int kBatchRows = BatchRows;
  static constexpr int kDepth = Depth;
};

/// `Shape` is a `StagedShape`. With several `Planes`, each is a channel of the tile's pixels.
/// `Along` and `Down` are the passes' `StripWeights`.
template <class Shape, int Slot, class T, int Planes, class Along, class Down>
struct StagedResample : StagedResampleData {
  template <class Scratch, class Points, class Out>
  PIXFUSE_INLINE void run(const Block& block, Scratch scratch, Points points, Out out) const {
    Shared& shared = *scratch.template as<Shared>();
    // The loads that need no other come first, since each takes a trip to the second cache.
    const u32 slices = load_now(block.table(slice_counts) + block.grid_row());
    const Words<4> rounding = load_now(block.table(halves));
    Round round = load_round(block, 0);
    const Stored image = block.stored(Slot);
    const int* const stored_rows = block.table(rows) + block.grid_row() * Shape::kRows;
    PIXFUSE_KEEP_LOOP
    for (u32 i = thread_index(); i < Shape::kRows; i += kThreads)
      shared.stream.offsets[i] = static_cast<u32>(load_now(stored_rows + i)) * image.pitch;
    if (thread_index() == 0)
      shared.stream.last_offset = greatest<i64>((plane_rows - 1) * image.pitch, 0);
    if (slices == 0) return;
    sync_block();

    const auto stream_for = [&](u32 index) {
      const Stored plane{image.row(index / kRounds * plane_rows), image.pitch, image.aligned};
      return Stream(shared.stream, plane, row_bytes, round.bytes,
                    divide_up(slices, kSlicesInBatch));
    };
    Stream stream = stream_for(0);
    PIXFUSE_KEEP_LOOP
    for (u32 index = 0; index < Planes * kRounds; ++index) {
      const Along weights(block.table(bands) + lane(), round.span);
      if (image.aligned) {
        filter_along<true>(stream, slices, weights, rounding, round.span.start, shared.between);
      } else {
        filter_along<false>(stream, slices, weights, rounding, round.span.start, shared.between);
      }
      // The next round's first rows are on their way during this one's second pass.
      const bool has_next = index + 1 < Planes * kRounds;
      if (has_next) round = load_round(block, index + 1);
      filter_down(block, shared.between, rounding, index, points, out, [&] {
        if (has_next) stream = stream_for(index + 1);
      });
    }
  }

 private:
  using Stream = RowStream<Shape>;
  static constexpr int kBytes = sizeof(T);
  static constexpr int kRounds = divide_up(Shape::kAcross, Shape::kRound);
  static constexpr int kSlicesInBatch = Shape::kBatchRows / 16;

  /// 16 rows of a strip, between the passes: by half of its columns, byte and lane.
  using Slice = u32[2][kBytes][kLanes];
  using Between = Slice[greatest(Shape::kRows / 16, 2 * Down::kBands)][Shape::kRound];

  struct Shared {
    typename Stream::Shared stream;
    Between between;
  };

  struct Round {
    Span bytes;     ///< Of each stored row.
    BandSpan span;  ///< Of this warp's strip.
  };

  PIXFUSE_INLINE Round load_round(const Block& block, u32 index) const {
    const u32 column = grid_x() * kRounds + index % kRounds;
    return {load_now(block.table(extents) + column),
            load_now(block.table(across) + (column * Shape::kRound + warp() % Shape::kRound))};
  }

  static PIXFUSE_INLINE u32 lane() { return thread_index() % kLanes; }
  static PIXFUSE_INLINE u32 warp() { return thread_index() / kLanes; }

  template <bool Aligned>
  static PIXFUSE_INLINE BandSamples<T> eight_samples(const u8* place, u32 skew) {
    Words<2 * kBytes> words;
    if constexpr (Aligned) {
      words = *reinterpret_cast<const Words<2 * kBytes>*>(place);
    } else {
      const auto* around = reinterpret_cast<const u32*>(place + (skew & ~3U));
      PIXFUSE_UNROLL
      for (int i = 0; i < 2 * kBytes; ++i)
        words.word[i] = funnel_right(around[i], around[i + 1], 8 * skew);
    }
    const u32* word = words.word;
    if constexpr (kBytes == 1) {
      return {words};
    } else {
      return {{{permute(word[0], word[1], 0x6420), permute(word[2], word[3], 0x6420)},
               {permute(word[0], word[1], 0x7531), permute(word[2], word[3], 0x7531)}}};
    }
  }

  /// The warps that share a strip take turns at its slices. `start` is the strip's first byte in a
  /// copied row.
  template <bool Aligned>
  static PIXFUSE_INLINE void filter_along(const Stream& stream, u32 slices, const Along& weights,
                                          const Words<4>& rounding, u32 start, Between& between) {
    constexpr int kSharing = least(kWarps / Shape::kRound, kSlicesInBatch);
    const u32 first = warp() / Shape::kRound;
    const bool has_work = first < kSharing && !weights.is_empty();
    const u32 row = 16 * first + lane() / 4;
    const u32 mine = opaque(row * Shape::kPitch + start + lane() % 4 * 8 * kBytes);
    u32* const results = &between[0][0][0][0][lane()] + warp() * (sizeof(Slice) / kWordBytes);
    PIXFUSE_KEEP_LOOP
    for (u32 slice = 0; slice < slices; slice += kSlicesInBatch) {
      const u8* const batch = stream.take(slice / kSlicesInBatch) + mine;
      if (!has_work) continue;
      weights.use(rounding, [&](auto times) {
        PIXFUSE_UNROLL
        for (int turn = 0; turn < kSlicesInBatch; turn += kSharing) {
          if (kSlicesInBatch % kSharing != 0 && first + turn >= kSlicesInBatch) break;
          const auto skew = [&](int half) {
            return Aligned ? 0 : stream.skew_of_row(16 * (slice + turn) + row + 8 * half);
          };
          const u32 skews[] = {skew(0), skew(1)};
          const auto words = times([&](int half, int band) {
            const int offset = (16 * turn + 8 * half) * Shape::kPitch + 32 * kBytes * band;
            return eight_samples<Aligned>(batch + offset, skews[half]);
          });
          u32* to = results + (slice + turn) * (sizeof(between[0]) / kWordBytes);
          PIXFUSE_UNROLL
          for (int i = 0; i < 2 * kBytes; ++i) to[i * kLanes] = words.bytes[i / kBytes][i % kBytes];
        }
      });
    }
  }

  /// A warp takes every so many strips of one row of them. It loads the weights of its first row
  /// before the barrier, and calls `meanwhile` after that.
  template <class Points, class Out, class Meanwhile>
  PIXFUSE_INLINE void filter_down(const Block& block, const Between& between,
                                  const Words<4>& rounding, u32 round, Points points, Out out,
                                  Meanwhile meanwhile) const {
    const u32 plane = round / kRounds;
    const u32 first_strip = round % kRounds * Shape::kRound;
    constexpr int kParts = Shape::kDownParts;
    constexpr int kItems = Shape::kDown * kParts;
    const u32 strips = least<u32>(Shape::kRound, Shape::kAcross - first_strip);
    PIXFUSE_KEEP_LOOP
    for (u32 first = 0; first < kItems; first += kWarps) {
      const u32 item = first + warp();
      const u32 row = least<u32>(item / kParts, Shape::kDown - 1);
      const BandSpan span = load_now(block.table(down) + (block.grid_row() * Shape::kDown + row));
      const Down weights(block.table(bands) + lane(), span);
      if (first == 0) {
        sync_block();
        meanwhile();
      }
      if (item >= kItems || weights.is_empty()) continue;
      const u32 x = 16 * (first_strip + item % kParts) + lane() % 4 * 4;
      const auto to = out.from(Shape::kLeft + (x * Planes + plane) * kBytes,
                               Shape::kTop + 16 * row + lane() / 4);
      const u32* from = &between[span.start][item % kParts][0][0][lane()];
      weights.use(rounding, [&](auto times) {
        // All the products come first, so that none waits for a store before it.
        constexpr int kTurns = Shape::kRound / kParts;
        typename Down::Results results[kTurns];
        PIXFUSE_UNROLL
        for (int turn = 0; turn < kTurns; ++turn) {
          results[turn] = times([&](int half, int band) {
            return slices_of(from + turn * kParts * (sizeof(Slice) / kWordBytes), half, band);
          });
        }
        PIXFUSE_UNROLL
        for (int i = 0; i < 2 * kTurns; ++i) {
          if (i / 2 * kParts + item % kParts >= strips) break;
          put(results[i / 2].bytes[i % 2], points, to, i / 2 * kParts * 16 * Planes * kBytes,
              i % 2 * 8);
        }
      });
    }
  }

  /// `first` is this lane's first word of a `Slice`.
  static PIXFUSE_INLINE BandSamples<T> slices_of(const u32* first, int half, int band) {
    constexpr int kNextSlice = Shape::kRound * sizeof(Slice) / kWordBytes;
    BandSamples<T> samples;
    PIXFUSE_UNROLL
    for (int i = 0; i < 2 * kBytes; ++i) {
      samples.bytes[i / 2].word[i % 2] =
          first[(2 * band + i % 2) * kNextSlice + (half * kBytes + i / 2) * kLanes];
    }
    return samples;
  }

  /// Four samples, from their bytes.
  template <class Points, class To>
  static PIXFUSE_INLINE void put(const u32 (&bytes)[kBytes], Points points, To to, int x, int y) {
    Words<kBytes> samples{bytes[0]};
    if constexpr (kBytes == 2)
      samples = {permute(bytes[0], bytes[1], 0x5140), permute(bytes[0], bytes[1], 0x7362)};
    put_channel<T, Planes>(to, x, y, points(samples));
  }
};

}  // namespace pixfuse::cuda::device
