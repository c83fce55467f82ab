// Resampling of `u8` by a large ratio on the tensor cores, as the source of a pass.
//
// A warp makes 16 bytes by 16 rows, by the two products of separable.hpp. Here every strip has
// bands of its own, of any length, and operand B comes straight from device memory, 32 rows at a
// time. A weight has 23 bits, so a band is three planes of signed digits, base 256. Weights that
// are small multiples of one number, as in binning, take one plane and a factor.
//
// In the first product, lane `4 g + t` loads 8 bytes that lie side by side: its terms of one slice,
// and then of the next.
#pragma once

#include "cuda/kernels/band_rows.hpp"
#include "primitives/scalar/blends.hpp"

namespace pixfuse::cuda::device {

/// With several `Planes`, each is a channel of the tile's pixels, and a strip is 16 pixels wide.
template <class Strips, int Slot, int Planes>
struct BandedResample : BandedResampleData {
  template <class Points, class Out>
  PIXFUSE_INLINE void run(const Block& block, Points points, Out out) const {
    const u32 lane = thread_index() % kLanes;
    const bool aligned = block.stored(Slot).aligned;
    const u32 margin = aligned ? 0 : 8;
    PIXFUSE_KEEP_LOOP
    for (u32 item = thread_index() / kLanes; item < Strips::kCount * Planes; item += kWarps) {
      const u32 strip = item / Planes;
      const u32 plane = item % Planes;
      const BandSpan across =
          load(block.table(columns) + (grid_x() * Strips::kAcross + Strips::column(strip)));
      const BandSpan down =
          load(block.table(rows) + (block.grid_row() * Strips::kDown + Strips::row(strip)));
      if (across.count == 0 || down.count == 0) continue;

      Words<2> words;
      if (across.start < margin || across.start + 32 * across.count + margin > row_bytes) {
        words = make<kWeightPlanes, EdgeRow>(block, plane, across, down);
      } else if (!aligned) {
        words = make<kWeightPlanes, UnalignedRow>(block, plane, across, down);
      } else if (across.factor == 1 || down.factor == 1) {
        words = make<kWeightPlanes, AlignedRow>(block, plane, across, down);
      } else {
        words = make<1, AlignedRow>(block, plane, across, down);
      }
      const auto results = out.from(Strips::x(strip) + lane % 4 * kWordBytes * Planes + plane,
                                    Strips::y(strip) + lane / 4);
      put_channel<u8, Planes>(results, 0, 0, points(Words<1>{words.word[0]}));
      put_channel<u8, Planes>(results, 0, 8, points(Words<1>{words.word[1]}));
    }
  }

 private:
  static constexpr int kWeightPlanes = weight_digits(1);
  static constexpr int kBits = kWeightBits<u8>;

  /// This lane's word of rows `g` and `g + 8`.
  template <int Digits, class Row>
  PIXFUSE_INLINE Words<2> make(const Block& block, u32 plane, const BandSpan& across,
                               const BandSpan& down) const {
    const Stored image = block.stored(Slot);
    const u32 offset = across.start + thread_index() % 4 * 8;
    const Stored column{settled(image.row(plane * plane_rows) + offset), image.pitch};
    int sums[2][4] = {};
    u32 batch = 0;
    PIXFUSE_KEEP_LOOP
    do {
      // This lane's stored rows are one of each 8 in the batch.
      const Chunk stored =
          load(block.table(batches) + (8 * (down.start + batch) + thread_index() % kLanes / 4));
      const auto row = [&](int j) {
        return Row(settled(column.row(stored.word[j])), row_bytes - offset);
      };
      Row rows[] = {row(0), row(1), row(2), row(3)};
      int row_sums[4][4] = {};
      u32 band = 0;
      PIXFUSE_KEEP_LOOP
      do {
        const Words<2> samples[] = {rows[0].take(), rows[1].take(), rows[2].take(), rows[3].take()};
        add_band<Digits>(block, across.first_band + band, samples, row_sums);
      } while (++band < across.count);

      const auto bytes = [&](int j, int first) {
        return rounded<Digits>(across.factor, row_sums[j] + first, row_sums[j + 1] + first);
      };
      const Words<2> sets[] = {{bytes(0, 0), bytes(2, 0)}, {bytes(0, 2), bytes(2, 2)}};
      add_band<Digits>(block, down.first_band + batch, sets, sums);
    } while (++batch < down.count);
    return {rounded<Digits>(down.factor, sums[0], sums[1]),
            rounded<Digits>(down.factor, sums[0] + 2, sums[1] + 2)};
  }

  /// Two sums from each place, as a word.
  template <int Digits>
  static PIXFUSE_INLINE u32 rounded(u32 factor, const int* a, const int* b) {
    if constexpr (Digits == 1) {
      // Nothing saturates, so the result can be a sum's top byte.
      const auto one = [&](u32 sum) { return sum * opaque(factor << (24 - kBits)) + (1 << 23); };
      return pack_bytes<3>(one(a[0]), one(a[1]), one(b[0]), one(b[1]));
    } else {
      const auto one = [&](u32 sum) {
        return static_cast<int>(sum * factor + (1 << (kBits - 1))) >> kBits;
      };
      return pack_saturated(one(a[0]), one(a[1]), one(b[0]), one(b[1]));
    }
  }

  /// Each plane is operand A of two slices.
  template <int Digits, int Count>
  PIXFUSE_INLINE void add_band(const Block& block, u32 index, const Words<2> (&samples)[Count],
                               int (&sums)[Count][4]) const {
    const Chunk* mine =
        block.table(bands) + (index * kWeightPlanes * kLanes + thread_index() % kLanes);
    Words<2> digits[Digits][2];
    PIXFUSE_UNROLL
    for (int plane = 0; plane < Digits; ++plane) {
      const Chunk both = load(mine + plane * kLanes);
      digits[plane][0] = {both.word[0], both.word[1]};
      digits[plane][1] = {both.word[2], both.word[3]};
    }
    // These come first, or the compiler puts some loads off, and the warp waits twice.
    PIXFUSE_UNROLL
    for (int j = 0; j < Count; ++j) multiply<Signed::a>(sums[j], digits[0], samples[j].word);
    PIXFUSE_UNROLL
    for (int j = 0; j < Count; ++j) {
      int upper[4] = {};
      PIXFUSE_UNROLL
      for (int plane = Digits - 1; plane > 0; --plane) {
        multiply<Signed::a>(upper, digits[plane], samples[j].word);
        PIXFUSE_UNROLL
        for (int& sum : upper) sum = static_cast<u32>(sum) * 256;
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i) sums[j][i] += static_cast<u32>(upper[i]);
    }
  }
};

}  // namespace pixfuse::cuda::device
