// Resampling of `u8` on the tensor cores, as the source of a pass.
//
// A warp makes 16 bytes by 16 rows, by the two products of separable.hpp. Here every strip has
// bands of its own, of any length, and operand B comes straight from device memory, 32 rows at a
// time. A weight has 23 bits, so a band is three planes of signed digits, base 256.
//
// In the first product, lane `4 g + t` loads 8 bytes that lie side by side: its terms of one slice,
// and then of the next.
#pragma once

#include "cuda/kernels/block.hpp"
#include "primitives/scalar/blends.hpp"

namespace pixfuse::cuda::device {

template <class Strips, int Slot>
struct BandedResample : BandedResampleData {
  template <class Points, class Out>
  PIXFUSE_INLINE void run(const Block& block, Points points, Out out) const {
    const u32 lane = thread_index() % kLanes;
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index() / kLanes; strip < Strips::kCount; strip += kWarps) {
      const BandSpan across =
          load(block.table(columns) + (grid_x() * Strips::kAcross + Strips::column(strip)));
      const BandSpan down =
          load(block.table(rows) + (block.grid_row() * Strips::kDown + Strips::row(strip)));

      int sums[2][4];
      start(sums);
      PIXFUSE_KEEP_LOOP
      for (u32 i = 0; i < down.count; ++i) {
        int row_sums[4][4];
        filter_rows(block, across, load(block.table(batches) + (8 * (down.start + i) + lane / 4)),
                    row_sums);
        const Band band = band_at(block, down.first_band + i);
        PIXFUSE_UNROLL
        for (int set = 0; set < 2; ++set) {
          add_product(sums[set], band,
                      {rounded(row_sums[0], row_sums[1], 2 * set),
                       rounded(row_sums[2], row_sums[3], 2 * set)});
        }
      }
      const auto results =
          out.from(Strips::x(strip) + lane % 4 * kWordBytes, Strips::y(strip) + lane / 4);
      PIXFUSE_UNROLL
      for (int half = 0; half < 2; ++half) {
        results.put(0, 8 * half, points(Words<1>{rounded(sums[0], sums[1], 2 * half)}));
      }
    }
  }

 private:
  static constexpr int kBits = kWeightBits<u8>;

  /// Operand A of two slices.
  struct Band {
    Chunk planes[kWeightPlanes];
  };

  PIXFUSE_INLINE Band band_at(const Block& block, u32 index) const {
    const Chunk* mine =
        block.table(bands) + (index * kWeightPlanes * kLanes + thread_index() % kLanes);
    return {{load(mine), load(mine + kLanes), load(mine + 2 * kLanes)}};
  }

  template <int Count>
  static PIXFUSE_INLINE void start(int (&sums)[Count][4]) {
    PIXFUSE_UNROLL
    for (int i = 0; i < 4 * Count; ++i) sums[i / 4][i % 4] = 1 << (kBits - 1);
  }

  static PIXFUSE_INLINE u32 rounded(const int* a, const int* b, int first) {
    return pack_saturated(a[first] >> kBits, a[first + 1] >> kBits, b[first] >> kBits,
                          b[first + 1] >> kBits);
  }

  static PIXFUSE_INLINE void add_product(int (&sums)[4], const Band& band, Words<2> samples) {
    PIXFUSE_UNROLL
    for (int plane = 0; plane < kWeightPlanes; ++plane) {
      const u32* word = band.planes[plane].word;
      const Words<2> digits[] = {{word[0], word[1]}, {word[2], word[3]}};
      int part[4] = {};
      multiply<Signed::a>(plane == 0 ? sums : part, digits, samples.word);
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i) sums[i] += static_cast<u32>(part[i]) << 8 * plane;
    }
  }

  /// This lane's stored rows are one of each 8 in the batch.
  PIXFUSE_INLINE void filter_rows(const Block& block, const BandSpan& across, Chunk stored_rows,
                                  int (&sums)[4][4]) const {
    const Stored image = block.stored(Slot);
    const u32 margin = image.aligned ? 0 : 8;
    const bool inside =
        across.start >= margin && across.start + 32 * across.count + margin <= row_bytes;
    if (!inside) {
      add_bands(block, across, stored_rows, sums, [&](const u8* first, u32 offset) {
        return load_at_edge(first, row_bytes - 1 - offset);
      });
    } else if (image.aligned) {
      add_bands(block, across, stored_rows, sums, [](const u8* first, u32 /*offset*/) {
        return load(reinterpret_cast<const Words<2>*>(first));
      });
    } else {
      add_bands(block, across, stored_rows, sums,
                [](const u8* first, u32 /*offset*/) { return load_unaligned(first); });
    }
  }

  template <class Fetch>
  PIXFUSE_INLINE void add_bands(const Block& block, const BandSpan& across, Chunk stored_rows,
                                int (&sums)[4][4], Fetch fetch) const {
    const Stored image = block.stored(Slot);
    u32 offset = across.start + thread_index() % 4 * 8;
    start(sums);
    PIXFUSE_KEEP_LOOP
    for (u32 i = 0; i < across.count; ++i, offset += 32) {
      const Stored column{settled(image.data + offset), image.pitch};
      Words<2> samples[4];
      PIXFUSE_UNROLL
      for (int j = 0; j < 4; ++j) samples[j] = fetch(column.row(stored_rows.word[j]), offset);
      const Band band = band_at(block, across.first_band + i);
      PIXFUSE_UNROLL
      for (int j = 0; j < 4; ++j) add_product(sums[j], band, samples[j]);
    }
  }

  static PIXFUSE_INLINE Words<2> load_unaligned(const u8* address) {
    const u32 skew = skew_of(address) % 8;
    const Words<2> low = load(reinterpret_cast<const Words<2>*>(address - skew));
    const Words<2> high = load(reinterpret_cast<const Words<2>*>(address - skew) + 1);
    const bool late = skew >= kWordBytes;
    const u32 middle = late ? high.word[0] : low.word[1];
    return {funnel_right(late ? low.word[1] : low.word[0], middle, 8 * skew),
            funnel_right(middle, late ? high.word[1] : high.word[0], 8 * skew)};
  }

  /// What lies past byte `last` is outside the row, and has no weight.
  static PIXFUSE_INLINE Words<2> load_at_edge(const u8* first, int last) {
    const auto byte = [&](int i) -> u32 { return i <= last ? load(first + i) : 0; };
    return {pack_bytes<0>(byte(0), byte(1), byte(2), byte(3)),
            pack_bytes<0>(byte(4), byte(5), byte(6), byte(7))};
  }
};

}  // namespace pixfuse::cuda::device
