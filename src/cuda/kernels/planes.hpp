// The source and the sink for images whose channels lie in planes. A thread walks down a strip that
// is a word of each plane, or one pixel where the planes' rows are not whole words. `Pixel`'s
// samples are unsigned integers of the right size.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// With the samples of a matrix of `Rows` rows, row by row, gives them column by column.
template <class T, int Rows, int N>
PIXFUSE_INLINE Words<N> transposed(Words<N> from) {
  constexpr int kInWord = kWordBytes / sizeof(T);
  const auto index = [](int i) { return i % Rows * (N * kInWord / Rows) + i / Rows; };
  const auto word = [&](int i) { return from.word[index(i) / kInWord]; };
  const auto byte = [&](int i) -> u32 { return index(i) % kInWord * sizeof(T); };
  const auto two = [&](int i) {
    const u32 both = byte(i) + ((4 + byte(i + 1)) << 4 * sizeof(T));
    return permute(word(i), word(i + 1), sizeof(T) == 1 ? both : both * 0x11 + 0x1010);
  };
  Words<N> to;
  PIXFUSE_UNROLL
  for (int i = 0; i < N; ++i) {
    if constexpr (kInWord == 1) {
      to.word[i] = word(i);
    } else {
      to.word[i] = kInWord == 2 ? two(2 * i) : permute(two(4 * i), two(4 * i + 2), 0x5410);
    }
  }
  return to;
}

/// What moves between a tile and the planes at once: a word of each plane, or else a sample.
template <class Pixel, bool ByWords>
struct PlanePiece {
  using T = typename Pixel::Sample;
  using OfPlane = Either<ByWords, u32, T>;
  static constexpr int kChannels = Pixel::kChannels;
  static constexpr int kPixels = sizeof(OfPlane) / sizeof(T);

  template <class Tile>
  PIXFUSE_INLINE void take_from(Tile tile, int row) {
    if constexpr (ByWords) {
      planes = transposed<T, kPixels>(tile.template at<Words<kChannels>>(0, row));
    } else {
      PIXFUSE_UNROLL
      for (int c = 0; c < kChannels; ++c) planes.word[c] = tile.template at<T>(c * sizeof(T), row);
    }
  }

  template <class Tile>
  PIXFUSE_INLINE void put_into(Tile tile, int row) const {
    if constexpr (ByWords) {
      tile.put(0, row, transposed<T, kChannels>(planes));
    } else {
      PIXFUSE_UNROLL
      for (int c = 0; c < kChannels; ++c) tile.template at<T>(c * sizeof(T), row) = planes.word[c];
    }
  }

  Words<kChannels> planes;
};

/// Calls `move(piece, x, y, in_tile)` for each strip whose columns lie in the image. The piece is
/// there for its type.
template <class Strips, class Pixel, class Tile, class Move>
PIXFUSE_INLINE void for_each_strip_of_planes(const Block& block, const Stored& image, Tile tile,
                                             Move move) {
  constexpr int kSampleBytes = sizeof(typename Pixel::Sample);
  const auto walk = [&](auto strips, auto piece) {
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < strips.kCount; strip += kThreads) {
      const int x = block.left + Pixel::pixel_at(strips.x(strip));
      if (x >= 0 && x < block.width)
        move(piece, x, strips.y(strip), tile.from(strips.x(strip), strips.y(strip)));
    }
  };
  if constexpr (kSampleBytes < kWordBytes) {
    const i64 offsets =
        skew_of(image.data) | image.pitch | (block.left | block.width) * kSampleBytes;
    if (offsets % kWordBytes != 0) {
      using Narrow = typename Strips::template Split<kWordBytes / kSampleBytes>;
      return walk(Narrow(), PlanePiece<Pixel, false>());
    }
  }
  walk(Strips(), PlanePiece<Pixel, true>());
}

template <class Strips, int Slot, class Pixel>
struct ReadPlanes {
  template <class Out>
  PIXFUSE_INLINE void run(const Block& block, Out out) const {
    const Stored image = block.stored(Slot);
    for_each_strip_of_planes<Strips, Pixel>(
        block, image, out, [&](auto kind, int x, int y, auto to) {
          using Piece = decltype(kind);
          const u8* column = settled(image.data + x * sizeof(typename Pixel::Sample));
          Piece pieces[Strips::kRows];
          PIXFUSE_UNROLL
          for (int row = 0; row < Strips::kRows; ++row) {
            // With no branch between them, all the loads are under way at once.
            const u32 inside = block.top + clamped(y + row, -block.top, block.bottom() - 1);
            PIXFUSE_UNROLL
            for (int c = 0; c < Pixel::kChannels; ++c) {
              pieces[row].planes.word[c] = load(reinterpret_cast<const typename Piece::OfPlane*>(
                  column + (c * block.height + inside) * image.pitch));
            }
          }
          PIXFUSE_UNROLL
          for (int row = 0; row < Strips::kRows; ++row) pieces[row].put_into(to, row);
        });
  }
};

template <class Strips, int Slot, class Pixel, int Rows>
struct StorePlanes {
  template <class In>
  PIXFUSE_INLINE void run(const Block& block, In in) const {
    const Stored image = block.stored(Slot);
    sync_block();
    for_each_strip_of_planes<Strips, Pixel>(
        block, image, in, [&](auto piece, int x, int y, auto from) {
          u8* column = settled(image.data + x * sizeof(typename Pixel::Sample));
          PIXFUSE_UNROLL
          for (int row = 0; row < Strips::kRows; ++row) {
            if (y + row >= least(Rows, block.bottom())) continue;
            piece.take_from(from, row);
            PIXFUSE_UNROLL
            for (int c = 0; c < Pixel::kChannels; ++c) {
              const u32 stored_row = c * block.height + block.top + y + row;
              *reinterpret_cast<typename decltype(piece)::OfPlane*>(
                  column + stored_row * image.pitch) = piece.planes.word[c];
            }
          }
        });
  }
};

}  // namespace pixfuse::cuda::device
