// A separable filter, as two products with banded matrices on the tensor cores.
//
// A warp takes a strip one chunk wide. The first product filters 8 rows: A is the band, with a row
// for each byte of the strip, and B is the samples. Channels need no splitting, since the band's
// taps simply lie a pixel apart. The sums have 16 bits, so they are cut into two planes of bytes,
// which are operand B of the second product without leaving the registers they fell in. That works
// because the host numbers the bands' rows and columns to suit:
//
//   first product      row 8 s + n of A     is byte 4 (n / 2) + 2 s + n % 2 of the strip
//   second product     term 4 t + i         is row 8 (i / 2) + 2 t + i % 2 of its slice
//
// Lane `4 g + t` then ends with word `t` of rows `g` and `g + 8`, half of it from each set `s`.
//
// A wide Gaussian has sums of 24 bits, and so a third plane. Its results would not fit a word, so
// their two lowest bytes are dropped on the way, and the host takes 2^16 out of the divisor.
#pragma once

#include "cuda/kernels/edges.hpp"
#include "cuda/kernels/quotient.hpp"

namespace pixfuse::cuda::device {

/// The means over what is inside the image, for a word `x` bytes from its left edge and `y` rows
/// from its top.
template <int Channels, class Reach>
PIXFUSE_RARE u32 shrunken_means(int x, int y, int width, int height, Words<4> sums) {
  const u32 rows = count_inside(y, Reach::kTop, Reach::kBottom, height);
  u32(&sum)[4] = sums.word;
  PIXFUSE_UNROLL
  for (int i = 0; i < kWordBytes; ++i) {
    const u32 count = rows * count_inside((x + i) / Channels, Reach::kLeft, Reach::kRight, width);
    sum[i] = (sum[i] + count / 2) / count;
  }
  return pack_bytes<0>(sum[0], sum[1], sum[2], sum[3]);
}

/// How the products of the planes of bytes are added up.
enum class Carry {
  shifted,   ///< Two planes. Each sum of the high one is shifted.
  factored,  ///< Two planes. The high one and its band are scaled beforehand, once for each word.
  dropped,   ///< Three planes, from the lowest up, dropping a byte each time.
};

/// With `Below`, the result is compared with the window's anchor. The band starts `Lead` bytes
/// before the strip.
template <class Strips, int Channels, class Reach, int Lead, Carry How, class Quotient,
          bool Shrinks>
struct Separable : SeparableData {
  template <class In, class Points, class Out>
  PIXFUSE_INLINE void run(const Block& block, In in, Points points, Out out) const {
    const u32 lane = thread_index() % kLanes;
    Words<2> across[kRowSlices];
    Bands down;
    load_band(block.table(row_band) + lane, across);
    load_band(block.table(column_band) + lane, down.low);
    down.starts =
        kStartsBiased<Quotient> || How == Carry::dropped ? *block.table(starts) : Words<4>{};
    sync_block();
    PIXFUSE_UNROLL
    for (int i = 0; i < 2 * kColumnSlices; ++i) {
      down.high[i / 2].word[i % 2] = down.low[i / 2].word[i % 2] * band_factor;
    }

    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index() / kLanes; strip < Strips::kCount; strip += kWarps) {
      const int x = Strips::x(strip) + lane % 4 * kWordBytes;
      const int y = Strips::y(strip) + lane / 4;
      const bool near_edge = Shrinks && strip_is_near_edge(block, strip);
      const auto samples = in.from(x - Lead, y - Reach::kTop);
      const auto chunks = in.from(Strips::x(strip) - Lead + lane / 8 * kChunkBytes,
                                  Strips::y(strip) - Reach::kTop + lane % 8);
      const auto results = out.from(x, y);
      Planes planes{};
      PIXFUSE_UNROLL_BY(kSlicesUnrolled)
      for (int slice = 0; slice < kSlices; ++slice) {
        filter_rows(across, samples, chunks, slice, planes);
        const int first = slice - (kColumnSlices - 1);
        if (first < 0) continue;
        Words<4> sums[2];
        filter_columns(down, planes, sums);
        PIXFUSE_UNROLL
        for (int half = 0; half < 2; ++half) {
          const int row = 16 * first + 8 * half;
          if (row >= Strips::kRows) continue;
          if constexpr (kSame<Quotient, Below>) {
            const u32 anchors = samples.template at<u32>(Lead, row + Reach::kTop);
            results.put(0, row, points(Words<1>{Below::compare(divisor, sums[half], anchors)}));
          } else {
            results.put(0, row, points(divide(block, near_edge, x, y + row, sums[half])));
          }
        }
      }
    }
  }

 private:
  static constexpr bool kFactored = How == Carry::factored;
  static constexpr int kRowSlices = divide_up(Lead + 16 + Reach::kRight * Channels, 16);
  /// Slices that are whole chunks of the tile are loaded four at a time.
  static constexpr int kSpread = (Strips::kX - Lead) % kChunkBytes == 0 ? kRowSlices / 4 * 4 : 0;
  static constexpr int kColumnSlices = divide_up(15 + Reach::kHeight, 16);
  static constexpr int kRowsRead = Strips::kRows + Reach::kHeight - 1;
  static constexpr int kSlices = divide_up(Strips::kRows, 16) + kColumnSlices - 1;
  /// Long bands would take seconds to compile, and gain little.
  static constexpr int kSlicesUnrolled = kSlices * kRowSlices > 120 ? 1 : kSlices;

  /// The latest horizontal sums, by set and by slice of 16 rows.
  struct Planes {
    u32 low[2][kColumnSlices];
    u32 high[2][kColumnSlices];
    u32 third[2][kColumnSlices];  ///< Only for `Carry::dropped`.
  };

  /// The vertical taps, for each plane.
  struct Bands {
    Words<2> low[kColumnSlices];
    Words<2> high[kColumnSlices];
    Words<4> starts;
  };

  /// With plain loads, which the compiler cannot put off until after the barrier.
  template <int Slices>
  static PIXFUSE_INLINE void load_band(const Words<2>* mine, Words<2> (&band)[Slices]) {
    PIXFUSE_UNROLL
    for (int i = 0; i < Slices; ++i) band[i] = mine[i * kLanes];
  }

  template <int Pitch>
  PIXFUSE_INLINE void filter_rows(const Words<2> (&band)[kRowSlices], Cursor<Pitch> from,
                                  Cursor<Pitch> chunks, int slice, Planes& planes) const {
    int sums[2][4] = {};
    PIXFUSE_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int row = 16 * slice + 8 * half;
      if (row >= kRowsRead) continue;
      u32 samples[kRowSlices];
      PIXFUSE_UNROLL
      for (int i = 0; i < kSpread; i += 4) {
        const Words<4> four = spread_chunks(&chunks.template at<Chunk>(16 * i, row));
        PIXFUSE_UNROLL
        for (int j = 0; j < 4; ++j) samples[i + j] = four.word[j];
      }
      PIXFUSE_UNROLL
      for (int i = kSpread; i < kRowSlices; ++i) samples[i] = from.template at<u32>(16 * i, row);
      multiply<Signed::neither>(sums[half], band, samples);
    }
    PIXFUSE_UNROLL
    for (int set = 0; set < 2; ++set) {
      const auto pair = [&](int half, u32 bytes) {
        return permute(sums[half][2 * set], sums[half][2 * set + 1], bytes);
      };
      const auto low_halves = [&](int half) -> u32 {
        if (How == Carry::dropped) return pair(half, 0x5410);
        // A multiply-add, since the unit that permutes is the busier one.
        return sums[half][2 * set] + sums[half][2 * set + 1] * 0x10000U;
      };
      const u32 upper = low_halves(0);
      const u32 lower = low_halves(1);
      slide(planes.low[set], permute(upper, lower, 0x6420));
      slide(planes.high[set], permute(upper, lower, 0x7531) * (kFactored ? high_factor : 1));
      if constexpr (How == Carry::dropped)
        slide(planes.third[set], permute(pair(0, 0x62), pair(1, 0x62), 0x5410));
    }
  }

  /// Gives the sums of this lane's two words.
  static PIXFUSE_INLINE void filter_columns(const Bands& bands, const Planes& planes,
                                            Words<4> (&words)[2]) {
    PIXFUSE_UNROLL
    for (int set = 0; set < 2; ++set) {
      const u32* low = planes.low[set];
      const u32* high = planes.high[set];
      int sums[4];
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i) sums[i] = How != Carry::shifted ? bands.starts.word[i] : 0;
      if constexpr (kFactored) {
        // The operands of a product must be neighbouring registers, and these pairs never part.
        PIXFUSE_UNROLL
        for (int i = 0; i < kColumnSlices; ++i) {
          multiply_two_slices<Signed::neither>(sums, bands.low[i], bands.high[i], low[i], high[i]);
        }
      } else if constexpr (How == Carry::dropped) {
        multiply<Signed::neither>(sums, bands.low, low);
        PIXFUSE_UNROLL
        for (int& sum : sums) sum >>= 8;
        multiply<Signed::neither>(sums, bands.low, high);
        PIXFUSE_UNROLL
        for (int& sum : sums) sum >>= 8;
        multiply<Signed::neither>(sums, bands.low, planes.third[set]);
      } else {
        multiply<Signed::neither>(sums, bands.low, high);
        PIXFUSE_UNROLL
        for (int& sum : sums) sum = sum * 256 + bands.starts.word[0];
        multiply<Signed::neither>(sums, bands.low, low);
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i) words[i / 2].word[2 * set + i % 2] = sums[i];
    }
  }

  /// Whether a window of these bytes and rows leaves the image.
  static PIXFUSE_INLINE bool is_near_edge(const Block& block, int x, int y, int bytes, int rows) {
    return x < (Reach::kLeft - block.left) * Channels || y < Reach::kTop - block.top ||
           x + bytes > (block.right() - Reach::kRight) * Channels ||
           y + rows > block.bottom() - Reach::kBottom;
  }

  static PIXFUSE_INLINE bool strip_is_near_edge(const Block& block, u32 strip) {
    return is_near_edge(block, Strips::x(strip), Strips::y(strip), kChunkBytes, Strips::kRows);
  }

  PIXFUSE_INLINE Words<1> divide(const Block& block, bool strip_near_edge, int x, int y,
                                 Words<4> sums) const {
    if (strip_near_edge && is_near_edge(block, x, y, kWordBytes, 1)) {
      return {shrunken_means<Channels, Reach>(block.left * Channels + x, block.top + y, block.width,
                                              block.height, sums)};
    }
    return {divide_all(Quotient(), divisor, sums)};
  }
};

}  // namespace pixfuse::cuda::device
