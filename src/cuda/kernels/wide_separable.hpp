// A separable filter of `u16`, by the two products of separable.hpp.
//
// The tensor cores multiply bytes, so this is long multiplication, base 256. Samples are cut into
// planes of bytes, and taps into `Digits`. All products of one place go into the same sums, which
// are shifted before the next place:
//
//                  high   low        samples
//            x     high   low        taps
//     -----------------------
//     place     2     1     0
//
// A warp takes a strip of 16 samples. In both products, term `4 t + i` is sample or row
// `8 (i / 2) + 2 t + i % 2` of its slice. Lane `4 g + t` ends with word `t` of both chunks of rows
// `g` and `g + 8`.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// With one digit, the whole sum fits a word, and is multiplied by a reciprocal. With two, the
/// divisor is 2^32.
template <class Strips, int Channels, class Reach, int Digits>
struct WideSeparable : WideSeparableData {
  template <class In, class Out>
  PIXFUSE_INLINE void run(const Block& block, In in, Out out) const {
    const u32 lane = thread_index() % kLanes;
    const auto across = load_bands<kRowSlices>(block.table(row_bands) + lane);
    const auto down = load_bands<kColumnSlices>(block.table(column_bands) + lane);
    sync_block();

    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index() / kLanes; strip < Strips::kCount; strip += kWarps) {
      const int x = Strips::x(strip) + lane % 4 * kWordBytes;
      const int y = Strips::y(strip) + lane / 4;
      const auto samples = in.from(x - 2 * kLead, y - Reach::kTop);
      const auto results = out.from(x, y);
      u32 planes[2][kPlanes][kSlices];  // of the horizontal sums, for each chunk
      PIXFUSE_UNROLL
      for (int slice = 0; slice < kSlices; ++slice) {
        filter_rows(across, samples, slice, planes);
        const int first = slice - (kColumnSlices - 1);
        if (first < 0) continue;
        PIXFUSE_UNROLL
        for (int chunk = 0; chunk < 2; ++chunk) {
          int sums[4];
          filter_columns(down, planes[chunk], first, sums);
          PIXFUSE_UNROLL
          for (int half = 0; half < 2; ++half) {
            const int row = 16 * first + 8 * half;
            if (row >= Strips::kRows) continue;
            results.template at<u32>(chunk * kChunkBytes, row) =
                permute(sums[2 * half], sums[2 * half + 1], 0x5410);
          }
        }
      }
    }
  }

 private:
  /// The band starts this many samples before the strip.
  static constexpr int kLead = divide_up(Reach::kLeft * Channels, 2) * 2;
  static constexpr int kRowSlices = divide_up(kLead + 16 + Reach::kRight * Channels, 16);
  static constexpr int kColumnSlices = divide_up(15 + Reach::kHeight, 16);
  static constexpr int kRowsRead = Strips::kRows + Reach::kHeight - 1;
  static constexpr int kSlices = divide_up(Strips::kRows, 16) + kColumnSlices - 1;
  static constexpr int kPlanes = 2 + Digits;

  template <int Slices>
  struct Bands {
    Words<2> digit[Digits][Slices];
  };

  template <int Slices>
  static PIXFUSE_INLINE Bands<Slices> load_bands(const Words<2>* mine) {
    Bands<Slices> bands;
    PIXFUSE_UNROLL
    for (int i = 0; i < Digits * Slices; ++i)
      bands.digit[i / Slices][i % Slices] = mine[i * kLanes];
    return bands;
  }

  /// Adds the products of one place, for the slices from `first` on.
  template <int Slices, int Planes, int Length>
  static PIXFUSE_INLINE void add_place(int (&sums)[4], int place, const Bands<Slices>& bands,
                                       const u32 (&planes)[Planes][Length], int first) {
    PIXFUSE_UNROLL
    for (int digit = 0; digit < Digits; ++digit) {
      if (place < digit || place - digit >= Planes) continue;
      multiply<Signed::neither>(sums, bands.digit[digit], planes[place - digit] + first);
    }
  }

  /// For sums that fit a word: from the highest place down.
  template <int Slices, int Planes, int Length>
  static PIXFUSE_INLINE void whole_product(int (&sums)[4], const Bands<Slices>& bands,
                                           const u32 (&planes)[Planes][Length], int first) {
    PIXFUSE_UNROLL
    for (int& sum : sums) sum = 0;
    PIXFUSE_UNROLL
    for (int place = Planes + Digits - 2; place >= 0; --place) {
      PIXFUSE_UNROLL
      for (int& sum : sums) sum = static_cast<u32>(sum) * 256;
      add_place(sums, place, bands, planes, first);
    }
  }

  template <int Pitch>
  static PIXFUSE_INLINE void filter_rows(const Bands<kRowSlices>& bands, Cursor<Pitch> from,
                                         int slice, u32 (&planes)[2][kPlanes][kSlices]) {
    int sums[2][4] = {};
    PIXFUSE_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int row = 16 * slice + 8 * half;
      if (row >= kRowsRead) continue;
      u32 bytes[2][kRowSlices];
      PIXFUSE_UNROLL
      for (int i = 0; i < kRowSlices; ++i) {
        const u32 first = from.template at<u32>(2 * i * kChunkBytes, row);
        const u32 second = from.template at<u32>((2 * i + 1) * kChunkBytes, row);
        bytes[0][i] = permute(first, second, 0x6420);
        bytes[1][i] = permute(first, second, 0x7531);
      }
      whole_product(sums[half], bands, bytes, 0);
    }
    PIXFUSE_UNROLL
    for (int chunk = 0; chunk < 2; ++chunk) {
      PIXFUSE_UNROLL
      for (int plane = 0; plane < kPlanes; ++plane) {
        const auto pair = [&](const int* rows) {
          return permute(rows[2 * chunk], rows[2 * chunk + 1], plane < 2 ? 0x5140 : 0x7362);
        };
        planes[chunk][plane][slice] =
            permute(pair(sums[0]), pair(sums[1]), plane % 2 == 0 ? 0x5410 : 0x7632);
      }
    }
  }

  PIXFUSE_INLINE void filter_columns(const Bands<kColumnSlices>& bands,
                                     const u32 (&planes)[kPlanes][kSlices], int first,
                                     int (&sums)[4]) const {
    if constexpr (Digits == 1) {
      whole_product(sums, bands, planes, first);
      PIXFUSE_UNROLL
      for (int& sum : sums) {
        sum = static_cast<int>((i64{sum} * divisor.multiplier + divisor.addend) >> 32) >>
              divisor.shift;
      }
    } else {
      // From the lowest place up, dropping a byte each time.
      PIXFUSE_UNROLL
      for (int place = 0; place <= 4; ++place) {
        PIXFUSE_UNROLL
        for (int& sum : sums) sum = place == 0 ? divisor.addend : static_cast<u32>(sum) / 256;
        add_place(sums, place, bands, planes, first);
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
