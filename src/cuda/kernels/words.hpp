// Arithmetic on samples that are packed into words.
#pragma once

#include "cuda/kernels/hardware.hpp"

namespace pixfuse::cuda::device {

template <bool First, class A, class B>
struct Choice {
  using Type = A;
};
template <class A, class B>
struct Choice<false, A, B> {
  using Type = B;
};
template <bool First, class A, class B>
using Either = typename Choice<First, A, B>::Type;

/// For values that are not negative.
constexpr int divide_up(int value, int divisor) { return (value + divisor - 1) / divisor; }

/// Byte `Index` of each value; `a` gives the lowest.
template <u32 Index>
PIXFUSE_INLINE u32 pack_bytes(u32 a, u32 b, u32 c, u32 d) {
  constexpr u32 kPair = 0x40 + 0x11 * Index;
  return permute(permute(a, b, kPair), permute(c, d, kPair), 0x5410);
}

/// Four values, each clamped to a byte; `a` is the lowest.
PIXFUSE_INLINE u32 pack_saturated(int a, int b, int c, int d) {
  return pack_saturated(a, b, pack_saturated(c, d, 0));
}

PIXFUSE_INLINE float rough_float(u32 whole) { return static_cast<float>(whole); }
/// Rounded twice. To convert 64 bits at once is as slow as a double.
PIXFUSE_INLINE float rough_float(u64 whole) {
  return fused_multiply_add(rough_float(static_cast<u32>(whole >> 32)), 0x1p32F,
                            rough_float(static_cast<u32>(whole)));
}

/// `exchange`, for two words.
PIXFUSE_INLINE u64 exchange_both(u64 value, u32 distance) {
  return u64{exchange(static_cast<u32>(value >> 32), distance)} << 32 |
         exchange(static_cast<u32>(value), distance);
}

/// The bits of `chosen` where `mask` is set, and of `other` elsewhere.
PIXFUSE_INLINE u32 select_bits(u32 mask, u32 chosen, u32 other) {
  return (chosen & mask) | (other & ~mask);
}

/// A mask of the lowest `count` bytes, for any count.
PIXFUSE_INLINE u32 low_bytes(int count) {
  return count >= kWordBytes ? ~0U : ~(~0U << 8 * greatest(count, 0));
}

/// How far an address lies past a chunk boundary.
PIXFUSE_INLINE u32 skew_of(const u8* address) {
  return static_cast<u32>(reinterpret_cast<i64>(address)) % kChunkBytes;
}

template <int Count>
PIXFUSE_INLINE Words<4 * Count> load_chunks(const u8* start) {
  Words<4 * Count> words;
  PIXFUSE_UNROLL
  for (int i = 0; i < Count; ++i) {
    const Chunk chunk = load(reinterpret_cast<const Chunk*>(start) + i);
    PIXFUSE_UNROLL
    for (int j = 0; j < 4; ++j) words.word[4 * i + j] = chunk.word[j];
  }
  return words;
}

/// The words that start `skew` bytes into `words`. Registers cannot be indexed by a variable, so
/// this moves by 8 bytes, by 4, and then by the rest.
template <int N>
PIXFUSE_INLINE Words<N - 4> drop_bytes(Words<N> words, u32 skew) {
  u32(&word)[N] = words.word;
  PIXFUSE_UNROLL
  for (int i = 0; i < N - 2; ++i) word[i] = (skew & 8) != 0 ? word[i + 2] : word[i];
  PIXFUSE_UNROLL
  for (int i = 0; i < N - 3; ++i) word[i] = (skew & 4) != 0 ? word[i + 1] : word[i];
  Words<N - 4> result;
  PIXFUSE_UNROLL
  for (int i = 0; i < N - 4; ++i) result.word[i] = funnel_right(word[i], word[i + 1], 8 * skew);
  return result;
}

/// Drops the first word. That costs nothing in an unrolled loop.
template <int N>
PIXFUSE_INLINE void slide(u32 (&words)[N], u32 last) {
  PIXFUSE_UNROLL
  for (int i = 1; i < N; ++i) words[i - 1] = words[i];
  words[N - 1] = last;
}

/// Adds the products of `Slices` pairs of operands to `sums`, on the tensor cores.
template <Signed Which, int Slices>
PIXFUSE_INLINE void multiply(int (&sums)[4], const Words<2> (&a)[Slices], const u32* b) {
  PIXFUSE_UNROLL
  for (int i = 0; i + 1 < Slices; i += 2) {
    multiply_two_slices<Which>(sums, a[i], a[i + 1], b[i], b[i + 1]);
  }
  if constexpr (Slices % 2 != 0) multiply_slice<Which>(sums, a[Slices - 1], b[Slices - 1]);
}

}  // namespace pixfuse::cuda::device
