// The inner loops, as one table for each instruction set.
//
// A kernel maps runs of samples to a run of samples, and knows nothing of images or borders. It has
// no scalar tail either: its last vector steps back to overlap the one before. So a run of at least
// `kLeastRun` is touched exactly, while a shorter one is treated as that long, and must lie in a
// `Buffer`. An output never overlaps an input.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "cpu/kernels/division.hpp"
#include "primitives/point.hpp"

namespace pixfuse::cpu {

using Byte = std::uint8_t;
using Index = std::int64_t;

/// The lanes of the widest vector of bytes.
inline constexpr Index kLeastRun = 64;

inline constexpr Index kCacheLine = 64;

/// The runs that a kernel combines, place by place.
template <class T>
using Terms = std::span<const T* const>;

/// `out[i]` is the least, the greatest or the sum of `terms[k][i]` over k.
template <class T>
using FoldKernel = void (*)(Terms<T> terms, T* out, Index count);

/// `out[i]` is the sum of `weights[k] * terms[k][i]` over k.
template <class T, class Sum>
using WeighKernel = void (*)(Terms<T> terms, const Sum* weights, Sum* out, Index count);

/// Sums are unsigned and wrap around, so only a finished sum has to fit its type.
template <class Sum>
struct SumKernels {
  FoldKernel<Sum> add;
  WeighKernel<Sum, Sum> weigh;
  WeighKernel<Byte, Sum> weigh_bytes;
  /// `sums[i] += entering[i] - leaving[i]`
  void (*slide)(const Byte* entering, const Byte* leaving, Sum* sums, Index count);
  /// Rounds down, and saturates.
  void (*divide)(const Sum* sums, const Division<Sum>& division, Byte* out, Index count);
};

/// Two neighbouring samples, or their two signed taps, with the first in the low half. One
/// instruction multiplies two pairs and adds the products, which serves two taps at once.
using Pair = std::uint32_t;
using BytePair = std::uint16_t;

/// The magnitude that a tap may have in a pair. For bytes, it keeps two products from saturating.
template <class AnyPair>
inline constexpr std::int64_t kMostInHalf = std::is_same_v<AnyPair, Pair> ? INT16_MAX : 64;

template <class AnyPair>
constexpr AnyPair pair_of(std::int64_t first, std::int64_t second) {
  constexpr int kBits = 4 * sizeof(AnyPair);
  return static_cast<AnyPair>((first & ((1 << kBits) - 1)) | second << kBits);
}

/// What `pair_sums` takes from each sum to make it fit a signed half.
inline constexpr std::uint32_t kPairOffset = 0x8000;

/// `out[to + i] = row[from + picks[i]]`. All of both blocks is touched.
struct Shuffle {
  static constexpr int kBytes = 16;
  std::array<Byte, kBytes> picks;
  std::int32_t from;
  std::int32_t to;
};

struct Kernels {
  std::string_view instruction_set;

  /// Unlike `memcpy`, it also fetches the rows that will follow.
  void (*copy)(const Byte* in, Byte* out, Index count);
  void (*shuffle)(std::span<const Shuffle> shuffles, const Byte* row, Byte* out);
  /// Its runs are counted in pixels, of 2 to 4 channels.
  void (*mix)(const Byte* in, const Mix& mix, int channels, Byte* out, Index count);
  void (*compare)(const Byte* in, Byte level, bool invert, Byte* out, Index count);

  FoldKernel<Byte> least;
  FoldKernel<Byte> greatest;

  /// `out[i]` pairs `in[i]` with `in[i + stride]`.
  void (*pair_bytes)(const Byte* in, int stride, Pair* out, Index count);
  void (*pair_sums)(const std::uint16_t* in, int stride, Pair* out, Index count);
  void (*pair_as_bytes)(const Byte* in, int stride, BytePair* out, Index count);
  WeighKernel<Pair, std::uint32_t> weigh_pairs;
  /// Each sum begins at `start`.
  void (*weigh_byte_pairs)(Terms<BytePair> terms, const BytePair* weights, std::uint16_t start,
                           std::uint16_t* out, Index count);
  void (*add_widened)(Terms<std::uint16_t> terms, std::uint32_t* out, Index count);

  /// The sum of `|a[i] - b[i]|`. Touches exactly `count` samples, however few.
  std::uint64_t (*distance)(const Byte* a, const Byte* b, Index count);

  SumKernels<std::uint16_t> sums16;
  SumKernels<std::uint32_t> sums32;
  SumKernels<std::uint64_t> sums64;

  template <class Sum>
  [[nodiscard]] const SumKernels<Sum>& sums() const {
    if constexpr (std::is_same_v<Sum, std::uint16_t>) {
      return sums16;
    } else if constexpr (std::is_same_v<Sum, std::uint32_t>) {
      return sums32;
    } else {
      return sums64;
    }
  }
};

/// The tables that this processor can run, the fastest first. There is at least one.
std::span<const Kernels> supported_kernels();

}  // namespace pixfuse::cpu
