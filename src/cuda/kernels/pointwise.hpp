// Any point, from one or two tiles to another. A thread takes four pixels at a time, which fill
// whole words whatever their type.
#pragma once

#include "cuda/kernels/block.hpp"
#include "primitives/scalar/formulas.hpp"

namespace pixfuse::cuda::device {

/// The samples of one pixel, as their bits.
template <class Pixel>
struct Samples {
  using Sample = typename Pixel::Sample;
  static constexpr int kChannels = Pixel::kChannels;

  /// Pixel `index` of four.
  PIXFUSE_INLINE Samples(const Words<Pixel::kBytes>& four, int index) {
    PIXFUSE_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      const int byte = (index * kChannels + c) * sizeof(Sample);
      const u32 word = four.word[byte / kWordBytes];
      bits[c] = sizeof(Sample) == 4 ? word : word >> byte % kWordBytes * 8 & kMax<Sample>;
    }
  }

  PIXFUSE_INLINE float value(int c) const {
    return kIsReal<Sample> ? float_of(bits[c]) : static_cast<float>(bits[c]);
  }

  u32 bits[kChannels];
};

template <class T>
PIXFUSE_INLINE u32 sample_bits(T sample) {
  if constexpr (kIsReal<T>) {
    return bits_of(sample);
  } else {
    return static_cast<u32>(sample);
  }
}

// A rule gives the bits of channel `c` of a result of type `T`.

template <int... From>
struct Picking {
  template <class T, class A, class B>
  PIXFUSE_INLINE u32 apply(const Block& /*block*/, int c, const A& a, const B& b,
                           float /*given*/) const {
    constexpr int kFrom[] = {From...};
    return kFrom[c] < 4 ? a.bits[kFrom[c] % A::kChannels] : b.bits[kFrom[c] % 4 % B::kChannels];
  }
};

struct Mixing : MixingData {
  template <class T, class A, class B>
  PIXFUSE_INLINE u32 apply(const Block& /*block*/, int /*c*/, const A& a, const B& /*b*/,
                           float /*given*/) const {
    if constexpr (kIsReal<T>) {
      const auto term = [&](int c) {
        return c >= A::kChannels || weights[c] == 0 ? 0 : weights[c] * 0x1p-15F * a.value(c);
      };
      return bits_of((term(0) + term(2)) + term(1));
    } else {
      u32 sum = 1 << 14;
      PIXFUSE_UNROLL
      for (int c = 0; c < A::kChannels; ++c) sum += weights[c] * a.bits[c];
      return sum >> 15;
    }
  }
};

template <bool LevelIsGiven>
struct Comparing : ComparingData {
  template <class T, class A, class B>
  PIXFUSE_INLINE u32 apply(const Block& /*block*/, int c, const A& a, const B& /*b*/,
                           float given) const {
    return (a.value(c) >= (LevelIsGiven ? given : level)) != (invert != 0) ? 255 : 0;
  }
};

template <class A, class B>
PIXFUSE_INLINE Operands operands_of(int c, const A& a, const B& b, float given) {
  return {c, a.value(c), a.value(A::kChannels - 1), b.value(least(c, B::kChannels - 1)), given};
}

template <class Formula>
struct Computing : Formula {
  template <class T, class A, class B>
  PIXFUSE_INLINE u32 apply(const Block& /*block*/, int c, const A& a, const B& b,
                           float given) const {
    return sample_bits(to_sample<T>((*this)(operands_of(c, a, b, given))));
  }
};

template <int Which>
struct Combining : Combine {
  template <class T, class A, class B>
  PIXFUSE_INLINE u32 apply(const Block& /*block*/, int c, const A& a, const B& b,
                           float given) const {
    const float value = Combine::apply(static_cast<Operation>(Which), operands_of(c, a, b, given));
    return sample_bits(to_sample<T>(value));
  }
};

struct LookingUp : LookUpData {
  template <class T, class A, class B>
  PIXFUSE_INLINE u32 apply(const Block& block, int c, const A& a, const B& /*b*/,
                           float /*given*/) const {
    using Bits = Either<sizeof(T) == 1, u8, Either<sizeof(T) == 2, u16, u32>>;
    return load(reinterpret_cast<const Bits*>(block.table(samples)) + a.bits[c]);
  }
};

/// `GivenSlot` holds a `Summary`'s values, unless it is negative. With one input, `Second` is the
/// first again.
template <class Strips, class First, class Second, class Result, int GivenSlot>
struct Pointwise {
  template <class Rule, class InA, class InB, class Points, class Out>
  PIXFUSE_INLINE void run(const Block& block, const Rule& rule, InA in_a, InB in_b, Points points,
                          Out out) const {
    float given[Result::kChannels] = {};
    if constexpr (GivenSlot >= 0) {
      PIXFUSE_UNROLL
      for (int c = 0; c < Result::kChannels; ++c) {
        given[c] = static_cast<float>(load(block.stored(GivenSlot).row<const double>(0) + c));
      }
    }
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const int pixel = Result::pixel_at(Strips::x(strip));
      PIXFUSE_KEEP_LOOP
      for (int y = Strips::y(strip); y < Strips::y(strip) + Strips::kRows; ++y) {
        const auto a = in_a.from(pixel * First::kBytes, y).template at<Words<First::kBytes>>(0, 0);
        const auto b =
            in_b.from(pixel * Second::kBytes, y).template at<Words<Second::kBytes>>(0, 0);
        out.from(pixel * Result::kBytes, y)
            .put(0, 0, points(four_results(block, rule, a, b, given)));
      }
    }
  }

 private:
  template <class Rule>
  static PIXFUSE_INLINE auto four_results(const Block& block, const Rule& rule,
                                          const Words<First::kBytes>& a,
                                          const Words<Second::kBytes>& b, const float* given) {
    using Sample = typename Result::Sample;
    Words<Result::kBytes> words{};
    PIXFUSE_UNROLL
    for (int i = 0; i < 4 * Result::kChannels; ++i) {
      const int pixel = i / Result::kChannels;
      const int c = i % Result::kChannels;
      const u32 bits = rule.template apply<Sample>(block, c, Samples<First>(a, pixel),
                                                   Samples<Second>(b, pixel), given[c]);
      const int byte = i * sizeof(Sample);
      words.word[byte / kWordBytes] += bits << byte % kWordBytes * 8;
    }
    return words;
  }
};

}  // namespace pixfuse::cuda::device
