// The weights of 16 neighbouring results of a resampling, in registers, as operand A of the tensor
// cores.
//
// A weight has 23 or 31 bits, so a band is several planes of signed digits, base 256. Weights of
// `u8` that are small multiples of one number, as those of whole ratios are, take one plane and a
// factor.
#pragma once

#include "cuda/kernels/block.hpp"
#include "primitives/scalar/blends.hpp"

namespace pixfuse::cuda::device {

/// Operand B of one band: for each byte of a sample from the lowest, its two slices.
template <class T>
struct BandSamples {
  Words<2> bytes[sizeof(T)];
};

/// A strip has at most `Bands`. `Saturates` is false if no weight is negative.
template <class T, int Bands, bool Saturates>
class StripWeights {
 public:
  static constexpr int kBands = Bands;

  /// Four results for each of a lane's two rows of the product, in a word for each of their bytes.
  struct Results {
    u32 bytes[2][sizeof(T)];
  };

  /// `bands` is this lane's part of the first of all.
  PIXFUSE_INLINE StripWeights(const Chunk* bands, const BandSpan& span)
      : count_(span.count), factor_(span.factor) {
    const Chunk* const mine = settled(bands + span.first_band * (kDigits * kLanes));
    PIXFUSE_UNROLL
    for (int i = 0; i < Bands * kDigits; ++i) {
      if (i / kDigits < count_ && (i % kDigits == 0 || !has_factor()))
        digits_[i / kDigits][i % kDigits] = load_now(mine + i * kLanes);
    }
  }

  PIXFUSE_INLINE bool is_empty() const { return count_ == 0; }

  /// Calls `work(times)`. `times(samples)` gives the `Results` of two products side by side, and
  /// `samples(half, band)` the `BandSamples` of one. `halves` is `StagedResampleData::halves`.
  template <class Work>
  PIXFUSE_INLINE void use(const Words<4>& halves, Work work) const {
    if constexpr (sizeof(T) == 1) {
      if (has_factor()) return work([&](auto samples) { return times_one_plane(samples); });
    }
    work([&](auto samples) { return times_all_planes(halves, samples); });
  }

 private:
  static constexpr int kBits = kWeightBits<T>;
  static constexpr u32 kHalf = 1U << (kBits - 1);
  static constexpr int kDigits = weight_digits(sizeof(T));
  /// Of a sum, by long multiplication.
  static constexpr int kPlaces = kDigits + sizeof(T) - 1;

  PIXFUSE_INLINE bool has_factor() const { return sizeof(T) == 1 && factor_ > 1; }

  template <class Samples>
  PIXFUSE_INLINE Results times_one_plane(Samples samples) const {
    int sums[2][1][4] = {};
    add_bands<1, 2>(0, samples, sums);
    if constexpr (Saturates) {
      int results[2][4];
      PIXFUSE_UNROLL
      for (int i = 0; i < 8; ++i)
        results[i / 4][i % 4] = static_cast<int>(sums[i / 4][0][i % 4] * factor_ + kHalf) >> kBits;
      return packed(results);
    } else {
      // A result can then be a sum's top byte.
      const u32 factor = opaque(factor_ << (24 - kBits));
      const auto one = [&](int half, int i) { return sums[half][0][i] * factor + (1 << 23); };
      const auto word = [&](int i) {
        return pack_bytes<3>(one(0, i), one(0, i + 1), one(1, i), one(1, i + 1));
      };
      return {{{word(0)}, {word(2)}}};
    }
  }

  template <class Samples>
  PIXFUSE_INLINE Results times_all_planes(const Words<4>& halves, Samples samples) const {
    // The second half would take as many registers as a band.
    constexpr int kTogether = Bands * sizeof(T) > 2 ? 1 : 2;
    int results[2][4];
    PIXFUSE_UNROLL
    for (int first = 0; first < 2; first += kTogether) {
      int sums[kTogether][kPlaces][4] = {};
      PIXFUSE_UNROLL
      for (int i = 0; i < 4 * kTogether; ++i) sums[i / 4][0][i % 4] = halves.word[i % 4];
      add_bands<kDigits, kTogether>(first, samples, sums);
      PIXFUSE_UNROLL
      for (int i = 0; i < 4 * kTogether; ++i)
        results[first + i / 4][i % 4] = rounded(sums[i / 4], i % 4);
    }
    return packed(results);
  }

  /// Each place has sums of its own, so that no product waits for another's.
  template <int Digits, int Halves, class Samples, class Sums>
  PIXFUSE_INLINE void add_bands(int first_half, Samples samples, Sums& sums) const {
    PIXFUSE_UNROLL
    for (int band = 0; band < Bands; ++band) {
      if (band > 0 && band >= count_) return;
      PIXFUSE_UNROLL
      for (int half = 0; half < Halves; ++half) {
        const BandSamples<T> operand = samples(first_half + half, band);
        PIXFUSE_UNROLL
        for (int i = 0; i < Digits * static_cast<int>(sizeof(T)); ++i) {
          const u32* a = digits_[band][i % Digits].word;
          const u32* b = operand.bytes[i / Digits].word;
          multiply_two_slices<Signed::a>(sums[half][i / Digits + i % Digits], {a[0], a[1]},
                                         {a[2], a[3]}, b[0], b[1]);
        }
      }
    }
  }

  /// It saturates a `u16`, but no `u8`.
  static PIXFUSE_INLINE int rounded(const int (&sums)[kPlaces][4], int i) {
    if constexpr (sizeof(T) == 1) {
      const u32 upper = opaque(static_cast<u32>(sums[2][i]) * 256 + sums[1][i]);
      return static_cast<int>(upper * 256 + sums[0][i]) >> kBits;
    } else {
      // Each shift drops only bits that the rounding would.
      const int low = (((sums[0][i] >> 8) + sums[1][i]) >> 8) + sums[2][i];
      return clamped((((low >> 8) + sums[3][i]) >> 6) + 4 * sums[4][i], 0, kMax<T>);
    }
  }

  static PIXFUSE_INLINE Results packed(const int (&results)[2][4]) {
    Results words;
    PIXFUSE_UNROLL
    for (int row = 0; row < 2; ++row) {
      const int* first = results[0] + 2 * row;
      const int* second = results[1] + 2 * row;
      if constexpr (sizeof(T) == 1) {
        words.bytes[row][0] = pack_saturated(first[0], first[1], second[0], second[1]);
      } else {
        const u32 pairs[] = {permute(first[0], first[1], 0x5140),
                             permute(second[0], second[1], 0x5140)};
        words.bytes[row][0] = permute(pairs[0], pairs[1], 0x5410);
        words.bytes[row][1] = permute(pairs[0], pairs[1], 0x7632);
      }
    }
    return words;
  }

  int count_;
  u32 factor_;
  /// Left undefined, those that are not loaded would hold registers from one round to the next.
  Chunk digits_[Bands][kDigits] = {};
};

}  // namespace pixfuse::cuda::device
