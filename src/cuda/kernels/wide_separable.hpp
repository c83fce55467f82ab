// A separable filter of `u16`, or of `u8` colours times their alpha, by the two products of
// separable.hpp.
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
/// divisor is 2^32. With `Alpha` there is one digit, and the addend is the divisor itself.
/// `Planes` are the bytes of a sum along a row.
template <class Strips, int Channels, class Reach, int Digits, int Planes, bool Alpha>
struct WideSeparable : WideSeparableData {
  template <class In, class Out>
  PIXFUSE_INLINE void run(const Block& block, In in, Out out) const {
    const u32 lane = thread_index() % kLanes;
    const auto across = load_bands<kRowSlices>(block.table(row_bands) + lane);
    const auto down = load_bands<kColumnSlices>(block.table(column_bands) + lane);
    sync_block();

    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index() / kLanes; strip < Strips::kCount; strip += kWarps) {
      const int x = Strips::x(strip) + lane % 4 * 2 * kSampleBytes;
      const int y = Strips::y(strip) + lane / 4;
      const auto samples =
          in.from((kIsHalfPixel ? x & ~3 : x) - kSampleBytes * kLead, y - Reach::kTop);
      const auto results = out.from(x, y);
      u32 planes[2][Planes][kColumnSlices] = {};  // of the latest horizontal sums, for each chunk
      PIXFUSE_UNROLL_BY(kSlicesUnrolled)
      for (int slice = 0; slice < kSlices; ++slice) {
        filter_rows(across, samples, slice, planes);
        const int first = slice - (kColumnSlices - 1);
        if (first < 0) continue;
        PIXFUSE_UNROLL
        for (int chunk = 0; chunk < 2; ++chunk) {
          Sum sums[4];
          filter_columns(down, planes[chunk], sums);
          PIXFUSE_UNROLL
          for (int half = 0; half < 2; ++half) {
            const int row = 16 * first + 8 * half;
            if (row >= Strips::kRows) continue;
            if constexpr (Alpha) {
              results.template at<u16>(chunk * 8, row) =
                  over_alpha(sums[2 * half], sums[2 * half + 1]);
            } else {
              results.template at<u32>(chunk * kChunkBytes, row) =
                  permute(sums[2 * half], sums[2 * half + 1], 0x5410);
            }
          }
        }
      }
    }
  }

 private:
  static constexpr int kSampleBytes = Alpha ? 1 : 2;
  /// Whether a lane's two samples have their alpha in the next lane, or are its last two.
  static constexpr bool kIsHalfPixel = Alpha && Channels == 4;
  /// The band starts this many samples before the strip.
  static constexpr int kLead = divide_up(Reach::kLeft * Channels, 2) * 2;
  static constexpr int kRowSlices = divide_up(kLead + 16 + Reach::kRight * Channels, 16);
  static constexpr int kColumnSlices = divide_up(15 + Reach::kHeight, 16);
  static constexpr int kRowsRead = Strips::kRows + Reach::kHeight - 1;
  static constexpr int kSlices = divide_up(Strips::kRows, 16) + kColumnSlices - 1;
  /// Long bands would take seconds to compile, and gain little.
  static constexpr int kSlicesUnrolled = kSlices * kRowSlices > 48 ? 1 : kSlices;
  using Sum = Either<Alpha && Planes == 4, u64, int>;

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

  static PIXFUSE_INLINE bool holds_alpha() { return !kIsHalfPixel || thread_index() % 2 == 1; }

  /// This lane's two of the 8 samples of that group, in 16 bits each.
  template <int Pitch>
  static PIXFUSE_INLINE u32 two_samples(Cursor<Pitch> from, int group, int row) {
    if constexpr (!Alpha) {
      return from.template at<u32>(group * kChunkBytes, row);
    } else {
      // Both are multiplied by alpha, so alpha's own place holds a 1.
      const u32 pixel = from.template at<Either<kIsHalfPixel, u32, u16>>(group * 8, row);
      const u32 selector = !kIsHalfPixel ? 0x5450 : (holds_alpha() ? 0x5452 : 0x5150);
      return permute(pixel, 1, selector) * (pixel >> 8 * (Channels - 1));
    }
  }

  /// Two results, as `weighted_colour` gives them. Each rough quotient is right or one too large.
  PIXFUSE_INLINE u16 over_alpha(Sum first, Sum second) const {
    using Unsigned = Either<sizeof(Sum) == 8, u64, u32>;
    const auto beside = static_cast<Unsigned>(
        !kIsHalfPixel ? 0 : (sizeof(Sum) == 8 ? exchange_both(second, 1) : exchange(second, 1)));
    const auto weight = greatest<Unsigned>(holds_alpha() ? second : beside, 1);
    const auto rounded = [](Unsigned sum, Unsigned by) {
      sum += by / 2;
      const u32 rough = nearest_whole(rough_float(sum) * rough_reciprocal(rough_float(by)));
      return rough - static_cast<u32>((sum - rough * by) >> (8 * sizeof(Sum) - 1));
    };
    const Unsigned second_weight = holds_alpha() ? divisor.addend : weight;
    return static_cast<u16>(rounded(first, weight) + 256 * rounded(second, second_weight));
  }

  template <int Slices, int Count>
  static PIXFUSE_INLINE void add_place(int (&sums)[4], int place, const Bands<Slices>& bands,
                                       const u32 (&planes)[Count][Slices]) {
    PIXFUSE_UNROLL
    for (int digit = 0; digit < Digits; ++digit) {
      if (place < digit || place - digit >= Count) continue;
      multiply<Signed::neither>(sums, bands.digit[digit], planes[place - digit]);
    }
  }

  /// For sums that fit a word: from the highest place down.
  template <int Slices, int Count>
  static PIXFUSE_INLINE void whole_product(int (&sums)[4], const Bands<Slices>& bands,
                                           const u32 (&planes)[Count][Slices]) {
    PIXFUSE_UNROLL
    for (int& sum : sums) sum = 0;
    PIXFUSE_UNROLL
    for (int place = Count + Digits - 2; place >= 0; --place) {
      PIXFUSE_UNROLL
      for (int& sum : sums) sum = static_cast<u32>(sum) * 256;
      add_place(sums, place, bands, planes);
    }
  }

  template <int Pitch>
  static PIXFUSE_INLINE void filter_rows(const Bands<kRowSlices>& bands, Cursor<Pitch> from,
                                         int slice, u32 (&planes)[2][Planes][kColumnSlices]) {
    int sums[2][4] = {};
    PIXFUSE_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int row = 16 * slice + 8 * half;
      if (row >= kRowsRead) continue;
      u32 bytes[2][kRowSlices];
      PIXFUSE_UNROLL
      for (int i = 0; i < kRowSlices; ++i) {
        const u32 first = two_samples(from, 2 * i, row);
        const u32 second = two_samples(from, 2 * i + 1, row);
        bytes[0][i] = permute(first, second, 0x6420);
        bytes[1][i] = permute(first, second, 0x7531);
      }
      whole_product(sums[half], bands, bytes);
    }
    PIXFUSE_UNROLL
    for (int chunk = 0; chunk < 2; ++chunk) {
      PIXFUSE_UNROLL
      for (int plane = 0; plane < Planes; ++plane) {
        const auto pair = [&](const int* rows) {
          return permute(rows[2 * chunk], rows[2 * chunk + 1], plane < 2 ? 0x5140 : 0x7362);
        };
        slide(planes[chunk][plane],
              permute(pair(sums[0]), pair(sums[1]), plane % 2 == 0 ? 0x5410 : 0x7632));
      }
    }
  }

  PIXFUSE_INLINE void filter_columns(const Bands<kColumnSlices>& bands,
                                     const u32 (&planes)[Planes][kColumnSlices],
                                     Sum (&sums)[4]) const {
    if constexpr (sizeof(Sum) == 8) {
      // Two planes at a time fit a word.
      int halves[2][4];
      PIXFUSE_UNROLL
      for (int i = 0; i < 2; ++i) {
        whole_product(halves[i], bands,
                      reinterpret_cast<const u32(&)[2][kColumnSlices]>(planes[2 * i]));
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i)
        sums[i] = (u64{static_cast<u32>(halves[1][i])} << 16) + static_cast<u32>(halves[0][i]);
    } else if constexpr (Alpha) {
      whole_product(sums, bands, planes);
    } else if constexpr (Digits == 1) {
      whole_product(sums, bands, planes);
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
        add_place(sums, place, bands, planes);
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
