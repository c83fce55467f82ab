// The kernels that combine several runs, which is all that a window does.
#pragma once

#include <array>

#include "cpu/kernels/division.hpp"
#include "cpu/kernels/numbers.hpp"

namespace pixfuse::cpu {

/// `out[i]` is the least, the greatest, the median or the sum of `terms[k][i]` over k.
template <class T>
using FoldKernel = void (*)(Terms<T> terms, T* out, Index count);

/// `out[i]` is the sum of `weights[k] * terms[k][i]`, in the order of k.
template <class T, class Sum>
using WeighKernel = void (*)(Terms<T> terms, const Sum* weights, Sum* out, Index count);

/// One of two weighted sums whose terms are mostly the same.
template <class Weight, class Sum>
struct Twin {
  std::span<const Weight> weights;
  Sum* out;
  Sum start = static_cast<Sum>(-0.0);  ///< Adding to -0 changes no float, not even -0.
};

/// Weighs the terms from sample `first` on, and loads each only once: `upper` takes the first
/// terms, and `lower` the last. For sums of 16 bits, a run shorter than twice `kLeastRun` counts as
/// short.
template <class T, class Weight, class Sum>
using TwinKernel = void (*)(Terms<T> terms, Index first, const Twin<Weight, Sum>& upper,
                            const Twin<Weight, Sum>& lower, Index count);

/// `out[i] = out[i - channels] + entering[i] - leaving[i]`, where `before` stands for the pixel
/// before `out`. It may run on for a vector, so all three runs must lie in a `Buffer`.
template <class Sum>
using RunningKernel = void (*)(const Sum* before, const Sum* entering, const Sum* leaving, Sum* out,
                               Index count);

/// Integer sums are unsigned and wrap around, so only a finished sum has to fit its type.
template <class T, class Sum>
struct SumKernels {
  void (*add)(Terms<T> terms, Sum* out, Index count);
  WeighKernel<T, Sum> weigh;
  /// `sums[i] += entering[i] - leaving[i]`
  void (*slide)(const T* entering, const T* leaving, Sum* sums, Index count);
  /// Only where `T` is `Sum`, and has 32 bits or more.
  TwinKernel<T, Sum, Sum> weigh_twins = nullptr;
  /// By the number of channels; null where there is none.
  std::array<RunningKernel<Sum>, 5> run_along = {};
};

/// From finished sums to samples.
template <class Sum, class T>
struct QuotientKernels {
  /// Rounds down, and saturates.
  void (*divide)(const Sum* sums, const Division<Sum>& division, T* out, Index count);
  /// `sums[i] = |sums[i] + shortfall|`, where the top bit is a sign.
  void (*drop_signs)(Sum* sums, Sum shortfall, Index count);
  /// Sets the colours to their sums over that of alpha. Only for sums of 64 bits, and `f32`.
  void (*weigh_colours)(const Sum* sums, int channels, T* out, Index pixels);
};

/// Two neighbouring samples, or their two signed taps, with the first in the low half. One
/// instruction multiplies two pairs and adds the products, which serves two taps at once.
using Pair = u32;
using BytePair = u16;

/// The magnitude that a tap may have in a pair. For bytes, it keeps two products from saturating.
template <class AnyPair>
inline constexpr std::int64_t kMostInHalf = std::is_same_v<AnyPair, Pair> ? INT16_MAX : 64;

template <class AnyPair>
constexpr AnyPair pair_of(std::int64_t first, std::int64_t second) {
  constexpr int kBits = 4 * sizeof(AnyPair);
  return static_cast<AnyPair>((first & ((1 << kBits) - 1)) | second << kBits);
}

/// What `pair_sums` takes from each sum to make it fit a signed half.
inline constexpr u32 kPairOffset = 0x8000;

/// A sum of 30 bits is cut into two digits of so many, which fit signed halves.
inline constexpr int kDigitBits = 15;

/// Two taps of a `Line`. Each is 256 times its high digit, plus a low one from -128 to 127.
struct DigitPairs {
  Pair low;
  Pair high;
};

struct PairKernels {
  /// `out[i]` pairs `in[i]` with `in[i + stride]`.
  void (*pair_bytes)(const u8* in, int stride, Pair* out, Index count);
  void (*pair_sums)(const u16* in, int stride, Pair* out, Index count);
  void (*pair_as_bytes)(const u8* in, int stride, BytePair* out, Index count);
  WeighKernel<Pair, u32> weigh_pairs;
  TwinKernel<Pair, Pair, u32> weigh_pair_twins;
  /// Each weight has its pair twice, since 32 bits fill a vector more cheaply than 16.
  TwinKernel<BytePair, u32, u16> weigh_byte_pair_twins;
  /// For an odd number of weights that are their own mirror image, and fit signed halves.
  WeighKernel<u8, u32> weigh_mirrored;
  /// Pairs the low digits of `in[i]` and `in[i + stride]`, and likewise the high ones.
  void (*pair_digits)(const u32* in, int stride, Pair* low, Pair* high, Index count);
  /// Puts the sums of both digits together. Each must be below 2^31.
  void (*join_digits)(const u32* low, const u32* high, f64* out, Index count);
  /// The results of a `Line`, from an even number of terms.
  void (*average_line)(Terms<u16> terms, const DigitPairs* weights, u16* out, Index count);
};

/// For `u8`, `u16`, and the `u32` keys of floats.
template <class T>
struct RankKernels {
  /// The output of these two may also be one of their terms.
  FoldKernel<T> least;
  FoldKernel<T> greatest;
  /// Its cost grows with the number of terms, which must be a number that `T` holds.
  FoldKernel<T> median;
  /// Its terms are a window's, row by row, so neighbouring ones lie a pixel apart.
  FoldKernel<T> median_of_5x5;
};

/// A histogram of bytes in two tiers. Each entry counts the samples up to and including its own
/// sixteenth: of the whole range in `coarse`, and of one such part in `fine`.
struct alignas(32) ByteCounts {
  static constexpr int kParts = 16;
  using Tier = std::array<u16, kParts>;
  Tier coarse;
  std::array<Tier, kParts> fine;
};

struct ByteMedianKernels {
  /// Adds `entering[i]` to `counts[i]`, and takes out `leaving[i]` unless that is null.
  void (*count)(const u8* entering, const u8* leaving, ByteCounts* counts, Index count);
  /// `out[x * stride]` is the sample of this rank among the `width` histograms from
  /// `counts[columns[x]]` on. Both kernels touch exactly their runs, however short.
  void (*select)(const ByteCounts* counts, std::span<const Index> columns, int width, int rank,
                 u8* out, int stride);
};

}  // namespace pixfuse::cpu
