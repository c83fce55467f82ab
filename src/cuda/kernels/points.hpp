// The points that work on packed `u8` samples in registers, on their way into a tile or the output.
// pointwise.hpp has all the others.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// A point reads `kRatio` bytes for each that it gives.
template <int Channels>
struct Mix : MixData {
  static constexpr int kRatio = Channels;

  template <int N>
  PIXFUSE_INLINE Words<N / Channels> operator()(Words<N> in) const {
    Words<N / Channels> out;
    PIXFUSE_UNROLL
    for (int i = 0; i < N / Channels; ++i) {
      out.word[i] = pack_bytes<2>(weigh(in, 4 * i), weigh(in, 4 * i + 1), weigh(in, 4 * i + 2),
                                  weigh(in, 4 * i + 3));
    }
    return out;
  }

  /// The weights are doubled, so that the result falls in byte 2 and needs no shift.
  template <int N>
  PIXFUSE_INLINE u32 weigh(const Words<N>& in, int pixel) const {
    const int first = pixel * Channels;
    u32 sum = 1 << 15;
    PIXFUSE_UNROLL
    for (int half = first / 2; 2 * half < first + Channels; ++half) {
      const u32 weights = pairs[2 * half - first + 1];
      const u32 word = in.word[half / 2];
      sum = half % 2 == 0 ? dot_low(weights, word, sum) : dot_high(weights, word, sum);
    }
    return sum;
  }
};

struct Compare : CompareData {
  static constexpr int kRatio = 1;

  template <int N>
  PIXFUSE_INLINE Words<N> operator()(Words<N> words) const {
    PIXFUSE_UNROLL
    for (u32& word : words.word) {
      // One subtraction compares the low 7 bits of four bytes, with no borrow between them. That
      // verdict counts where the top bits are equal.
      const u32 low_bits_reach = (word | 0x80808080U) - level_low_bits;
      const u32 reaches = select_bits(word ^ level, word, low_bits_reach);
      word = permute(reaches, 0, 0xba98) ^ invert;
    }
    return words;
  }
};

/// With the level that a `Summary` left for this frame's one channel.
PIXFUSE_INLINE Compare with_given_level(Compare compare, const Block& block, int slot) {
  compare.level = static_cast<u32>(load(block.stored(slot).row<const double>(0))) * 0x01010101U;
  compare.level_low_bits = compare.level & 0x7f7f7f7fU;
  return compare;
}

/// The same with any level. `compare` has been made for a level of 0.
PIXFUSE_INLINE Compare with_level(const Compare& compare, double level) {
  return {CompareData::of(ByteTest::of(level, compare.invert != 0))};
}

struct Invert {
  static constexpr int kRatio = 1;

  template <int N>
  PIXFUSE_INLINE Words<N> operator()(Words<N> words) const {
    PIXFUSE_UNROLL
    for (u32& word : words.word) word = ~word;
    return words;
  }
};

struct Identity {
  static constexpr int kRatio = 1;

  template <int N>
  PIXFUSE_INLINE Words<N> operator()(Words<N> words) const {
    return words;
  }
};

template <class First, class Second>
struct Composed {
  static constexpr int kRatio = First::kRatio * Second::kRatio;

  template <int N>
  PIXFUSE_INLINE auto operator()(Words<N> words) const {
    return second(first(words));
  }

  First first;
  Second second;
};

/// One point that does the work of these, in order.
PIXFUSE_INLINE Identity compose() { return {}; }

template <class First, class... Rest>
PIXFUSE_INLINE auto compose(First first, Rest... rest) {
  return Composed<First, decltype(compose(rest...))>{first, compose(rest...)};
}

}  // namespace pixfuse::cuda::device
