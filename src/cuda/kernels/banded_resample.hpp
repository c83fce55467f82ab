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
          load(block.table(columns) + (grid_x() * Strips::kAcross + strip % Strips::kAcross));
      const BandSpan down =
          load(block.table(rows) + (block.grid_row() * Strips::kDown + strip / Strips::kAcross));

      int sums[2][4];
      start(sums);
      PIXFUSE_KEEP_LOOP
      for (u32 i = 0; i < down.count; ++i) {
        const Chunk stored_rows = load(block.table(batches) + (8 * (down.start + i) + lane / 4));
        if (i + 1 < down.count || down.ends_short == 0) {
          add_batch<4>(block, across, stored_rows, down.first_band + i, sums);
        } else {
          add_batch<2>(block, across, stored_rows, down.first_band + i, sums);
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

  /// The batch has `Groups` of 8 stored rows, and this lane loads from one row of each.
  template <int Groups>
  PIXFUSE_INLINE void add_batch(const Block& block, const BandSpan& across, Chunk stored_rows,
                                u32 band_index, int (&sums)[2][4]) const {
    int row_sums[Groups][4];
    start(row_sums);
    filter_rows(block, across, stored_rows, row_sums);
    const Band band = band_at(block, band_index);
    PIXFUSE_UNROLL
    for (int set = 0; set < 2; ++set) {
      Words<2> samples{};
      PIXFUSE_UNROLL
      for (int j = 0; j < Groups; j += 2)
        samples.word[j / 2] = rounded(row_sums[j], row_sums[j + 1], 2 * set);
      add_product(sums[set], band, samples);
    }
  }

  template <int Groups>
  PIXFUSE_INLINE void filter_rows(const Block& block, const BandSpan& across, Chunk stored_rows,
                                  int (&sums)[Groups][4]) const {
    const Stored image = block.stored(Slot);
    const auto add_bands = [&](auto fetch) {
      PIXFUSE_KEEP_LOOP
      for (u32 i = 0; i < across.count; ++i) {
        const u32 offset = across.start + 32 * i + thread_index() % 4 * 8;
        const Stored column{settled(image.data + offset), image.pitch};
        Words<2> samples[Groups];
        PIXFUSE_UNROLL
        for (int j = 0; j < Groups; ++j)
          samples[j] = fetch(column.row(stored_rows.word[j]), offset, j);
        const Band band = band_at(block, across.first_band + i);
        PIXFUSE_UNROLL
        for (int j = 0; j < Groups; ++j) add_product(sums[j], band, samples[j]);
      }
    };

    const u32 end = across.start + 32 * across.count;
    if (image.aligned && end <= row_bytes) {
      add_bands(
          [](const u8* first, u32 /*offset*/, int /*group*/) { return load_around(first, 0); });
    } else if (across.start >= 8 && end + 32 <= row_bytes) {
      Words<2> ahead[Groups];
      PIXFUSE_UNROLL
      for (int j = 0; j < Groups; ++j) {
        const u8* first = image.row(stored_rows.word[j]) + across.start + thread_index() % 4 * 8;
        ahead[j] = load_around(first, skew_of(first) % 8);
      }
      add_bands([&](const u8* first, u32 /*offset*/, int group) {
        return load_unaligned(first, ahead[group]);
      });
    } else {
      add_bands([&](const u8* first, u32 offset, int /*group*/) {
        return load_at_edge(first, row_bytes - 1 - offset);
      });
    }
  }

  static PIXFUSE_INLINE Words<2> load_around(const u8* address, u32 skew) {
    return load(reinterpret_cast<const Words<2>*>(address - skew));
  }

  /// `ahead` holds the aligned words that this lane's bytes start in, and is moved on to those of
  /// the next band. The next lane has the words that they end in; for the last of a row, those are
  /// the first lane's next.
  static PIXFUSE_INLINE Words<2> load_unaligned(const u8* first, Words<2>& ahead) {
    const u32 lane = thread_index() % kLanes;
    const u32 skew = skew_of(first) % 8;
    const Words<2> low = ahead;
    ahead = load_around(first + 32, skew);
    const auto high = [&](int i) {
      return from_lane(lane % 4 == 0 ? ahead.word[i] : low.word[i], lane / 4 * 4 + (lane + 1) % 4);
    };
    const u32 word[] = {low.word[0], low.word[1], high(0), high(1)};
    const bool late = skew >= kWordBytes;
    const u32 middle = late ? word[2] : word[1];
    return {funnel_right(late ? word[1] : word[0], middle, 8 * skew),
            funnel_right(middle, late ? word[3] : word[2], 8 * skew)};
  }

  /// What lies past byte `last` is outside the row, and has no weight.
  static PIXFUSE_INLINE Words<2> load_at_edge(const u8* first, int last) {
    const auto byte = [&](int i) -> u32 { return i <= last ? load(first + i) : 0; };
    return {pack_bytes<0>(byte(0), byte(1), byte(2), byte(3)),
            pack_bytes<0>(byte(4), byte(5), byte(6), byte(7))};
  }
};

}  // namespace pixfuse::cuda::device
