// A filter with any taps, as one product on the tensor cores for each row of the kernel.
//
// A warp walks down eight strips, each one chunk wide. Operand A is a row of samples: its rows `g`
// and `g + 8` are the windows of the two halves of strip `g`. Operand B is a kernel row, as a band
// with a column for each of 8 bytes. A row of samples is loaded once, and added into the sums of
// all the results that it belongs to.
//
// There may be several planes of taps, each with sums of its own, which `Finish` joins.
#pragma once

#include "cuda/kernels/points.hpp"
#include "cuda/kernels/quotient.hpp"

namespace pixfuse::cuda::device {

/// Taps beyond a signed byte are cut into digits, base 256. Their sums may wrap around as they are
/// joined; the whole sum fits.
template <int Planes, bool Absolute, class Quotient>
struct Digits {
  static constexpr int kPlanes = Planes;

  static PIXFUSE_INLINE int of(const Divisor& divisor, const int (&digits)[Planes][4], int index) {
    u32 sum = 0;
    PIXFUSE_UNROLL
    for (int plane = 0; plane < Planes; ++plane)
      sum += static_cast<u32>(digits[plane][index]) << 8 * plane;
    return Quotient::of(divisor, Absolute ? distance_from_zero(static_cast<int>(sum)) : sum);
  }
};

/// `sqrt(a² + b²)` of two kernels, whose sums lie within 2,047 of 0. A root below 256 is at least
/// 1 / 2048 from any tie, so a rough one rounds right.
struct Magnitude {
  static constexpr int kPlanes = 2;

  static PIXFUSE_INLINE int of(const Divisor& /*none*/, const int (&sums)[2][4], int index) {
    // A float from 2^23 up has a whole number in its low bits, so a subtraction converts.
    constexpr float kWhole = 0x1p23F;
    const int a = sums[0][index];
    const int b = sums[1][index];
    return nearest_whole(rough_root(float_of(a * a + (b * b + bits_of(kWhole))) - kWhole));
  }
};

/// If the bands of all the kernel's rows do not fit the registers, they come in `Pieces` of equal
/// height. The last may end in rows of zeros.
template <class Strips, int Channels, class Reach, class Finish, int Pieces>
struct Dense : DenseData {
  template <class In, class Points, class Out>
  PIXFUSE_INLINE void run(const Block& block, In in, Points points, Out out) const {
    const u32 lane = thread_index() % kLanes;
    const Words<2>* mine = settled(block.table(bands) + lane);
    Words<2> band[kPlanes][kPairs];
    const auto load_band = [&](int piece) {
      PIXFUSE_UNROLL
      for (int i = 0; i < kPlanes * kPairs; ++i)
        band[i / kPairs][i % kPairs] = mine[(piece * kPlanes * kPairs + i) * kLanes];
    };
    if (Pieces == 1) load_band(0);  // unlike `load`, never after the barrier
    sync_block();

    PIXFUSE_KEEP_LOOP
    for (u32 first = thread_index() / kLanes * 8; first < Strips::kCount; first += kWarps * 8) {
      // Lanes with no strip must still take part in the products.
      const bool has_strip = Strips::kCount % 8 == 0 || first + lane / 4 < Strips::kCount;
      const u32 strip = has_strip ? first + lane / 4 : first;
      const int x = Strips::x(strip);
      const int y = Strips::y(strip);
      const auto results = out.from(x + lane % 4 * 2, y);

      int sums[Strips::kRows][kPlanes][4] = {};
      const auto store = [&](int row) {
        const auto one = [&](int i) { return Finish::of(divisor, sums[row], i); };
        const u32 upper = pack_saturated(one(2), one(3), 0);
        const u32 word = points(Words<1>{pack_saturated(one(0), one(1), upper)}).word[0];
        if (has_strip) {
          results.template at<u16>(0, row) = word;
          results.template at<u16>(8, row) = kSame<Points, Identity> ? upper : word >> 16;
        }
      };
      const auto windows = [&](int piece) {
        return in.from(x - kLead + lane % 4 * kWordBytes, y - Reach::kTop + piece * kHeight);
      };
      if constexpr (Pieces == 1) {
        add_piece(sums, band, windows(0), store);
      } else {
        PIXFUSE_KEEP_LOOP
        for (int piece = 0; piece < Pieces; ++piece) {
          load_band(piece);
          add_piece(sums, band, windows(piece), [](int /*row*/) {});
        }
        PIXFUSE_UNROLL
        for (int row = 0; row < Strips::kRows; ++row) store(row);
      }
    }
  }

 private:
  static constexpr int kPlanes = Finish::kPlanes;
  static constexpr int kHeight = divide_up(Reach::kHeight, Pieces);  ///< Of a piece.
  /// The band starts this many bytes before its results.
  static constexpr int kLead = divide_up(Reach::kLeft * Channels, kWordBytes) * kWordBytes;
  static constexpr int kSlices = divide_up(kLead + 8 + Reach::kRight * Channels, 16);
  static constexpr int kRowsRead = Strips::kRows + kHeight - 1;
  /// A product takes two slices, so the odd ones of two rows share one.
  static constexpr int kTogether = 1 + kSlices % 2;
  /// A band has the pairs within each row of the kernel, and then those across two rows.
  static constexpr int kPairsInRow = kSlices / 2;
  static constexpr int kPairsAcross = kSlices % 2 * greatest(kHeight - 1, 1);
  static constexpr int kPairs = kHeight * kPairsInRow + kPairsAcross;

  /// Calls `done` with each row of results, as soon as the piece has added its last to that.
  template <int Pitch, class Done>
  static PIXFUSE_INLINE void add_piece(int (&sums)[Strips::kRows][kPlanes][4],
                                       const Words<2> (&band)[kPlanes][kPairs],
                                       Cursor<Pitch> windows, Done done) {
    PIXFUSE_UNROLL
    for (int row = 0; row < kRowsRead; row += kTogether) {
      Words<2> samples[kTogether][kSlices];
      PIXFUSE_UNROLL
      for (int i = 0; i < least(kTogether, kRowsRead - row); ++i) {
        load_windows(windows, row + i, samples[i]);
      }
      PIXFUSE_UNROLL
      for (int result = row - (kHeight - 1); result < row + kTogether; ++result) {
        if (result < 0 || result >= Strips::kRows) continue;
        PIXFUSE_UNROLL
        for (int plane = 0; plane < kPlanes; ++plane) {
          add_rows(sums[result][plane], samples, band[plane], row - result);
        }
      }
      PIXFUSE_UNROLL
      for (int result = row - (kHeight - 1); result < row - (kHeight - 1) + kTogether; ++result) {
        if (result >= 0 && result < Strips::kRows) done(result);
      }
    }
  }

  /// The first of these rows meets row `tap_row` of the kernel, which may be just above it.
  static PIXFUSE_INLINE void add_rows(int (&sums)[4], const Words<2> (&samples)[kTogether][kSlices],
                                      const Words<2> (&band)[kPairs], int tap_row) {
    const int first = greatest(-tap_row, 0);
    const int last = least(kTogether, kHeight - tap_row) - 1;
    PIXFUSE_UNROLL
    for (int i = first; i <= last; ++i) {
      PIXFUSE_UNROLL
      for (int pair = 0; pair < kPairsInRow; ++pair) {
        const u32* taps = band[(tap_row + i) * kPairsInRow + pair].word;
        multiply_two_slices<Signed::b>(sums, samples[i][2 * pair], samples[i][2 * pair + 1],
                                       taps[0], taps[1]);
      }
    }
    if constexpr (kTogether == 2) {
      constexpr int kOdd = kSlices - 1;
      const int pair = clamped(tap_row, 0, kPairsAcross - 1);
      const u32* taps = band[kHeight * kPairsInRow + pair].word;
      if (first == last) {
        multiply_slice<Signed::b>(sums, samples[first][kOdd], taps[tap_row + first - pair]);
      } else {
        multiply_two_slices<Signed::b>(sums, samples[0][kOdd], samples[1][kOdd], taps[0], taps[1]);
      }
    }
  }

  template <int Pitch>
  static PIXFUSE_INLINE void load_windows(Cursor<Pitch> from, int row,
                                          Words<2> (&samples)[kSlices]) {
    PIXFUSE_UNROLL
    for (int i = 0; i < 2 * kSlices; ++i) {
      samples[i / 2].word[i % 2] = from.template at<u32>(8 * i, row);
    }
  }
};

}  // namespace pixfuse::cuda::device
