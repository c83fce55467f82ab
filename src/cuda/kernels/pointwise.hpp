// Any point, from some tiles to another. A thread takes four pixels at a time, which fill whole
// words whatever their type.
#pragma once

#include "cuda/kernels/block.hpp"
#include "primitives/scalar/opcodes.hpp"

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

// What follows are the parts that a point's code is written with.

/// The bits of a value, as a sample of type `T`.
template <class T>
PIXFUSE_INLINE u32 sample_bits(float value) {
  if constexpr (kIsReal<T>) {
    return bits_of(value);
  } else {
    return static_cast<u32>(to_sample<T>(value));
  }
}

struct Mixing : MixingData {
  template <class Pixel>
  PIXFUSE_INLINE u32 operator()(const Samples<Pixel>& in) const {
    if constexpr (kIsReal<typename Pixel::Sample>) {
      const auto term = [&](int c) {
        return c >= Pixel::kChannels || weights[c] == 0 ? 0 : weights[c] * 0x1p-15F * in.value(c);
      };
      return bits_of((term(0) + term(2)) + term(1));
    } else {
      u32 sum = 1 << 14;
      PIXFUSE_UNROLL
      for (int c = 0; c < Pixel::kChannels; ++c) sum += weights[c] * in.bits[c];
      return sum >> 15;
    }
  }
};

struct Comparing : ComparingData {
  PIXFUSE_INLINE u32 operator()(float value, float least) const {
    return (value >= least) != (invert != 0) ? 255 : 0;
  }
};

/// Gives the bits of a sample of type `T`.
template <class T>
struct LookingUp : LookUpData {
  PIXFUSE_INLINE u32 operator()(const Block& block, u32 sample) const {
    using Bits = Either<sizeof(T) == 1, u8, Either<sizeof(T) == 2, u16, u32>>;
    return load(reinterpret_cast<const Bits*>(block.table(samples)) + sample);
  }
};

/// The frame's value for each channel, from the `Summary` in a slot.
template <int Channels>
struct Given {
  PIXFUSE_INLINE Given(const Block& block, int slot) {
    PIXFUSE_UNROLL
    for (int c = 0; c < Channels; ++c)
      values[c] = static_cast<float>(load(block.stored(slot).row<const double>(0) + c));
  }

  float values[Channels];
};

/// A program's numbers are arguments, so one kernel serves all their values.
template <int Count>
struct alignas(8) Constants {
  float values[Count];
};

/// The compiler must not see that a truth value is one of two constants. It would fold later
/// operations into them, and ptxas 13.0 makes a choice between -1 and -0 into one between -1 and 0.
template <int Which>
PIXFUSE_INLINE float op(float a, float b, float c) {
  constexpr auto kOpcode = static_cast<Opcode>(Which);
  const float result = execute(kOpcode, a, b, c);
  return gives_truth(kOpcode) ? float_of(opaque(bits_of(result))) : result;
}

/// `Result` and each of `Inputs` is a `Pixel`. The host writes the point's code as a lambda, which
/// gives the bits of each channel. This one is for `r - g`:
///
///     [&](u32* out, float x, float y, const auto& in0) {
///       const float t0 = in0.value(0);
///       const float t1 = in0.value(1);
///       const float t2 = op<1>(t0, t1, t1);
///       out[0] = sample_bits<u8>(t2);
///     }
template <class Strips, class Result, class... Inputs>
struct Pointwise {
  template <class Code, class Points, class Out, class... Tiles>
  PIXFUSE_INLINE void run(const Block& block, const Code& code, Points points, Out out,
                          Tiles... tiles) const {
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const int pixel = Result::pixel_at(Strips::x(strip));
      PIXFUSE_KEEP_LOOP
      for (int y = Strips::y(strip); y < Strips::y(strip) + Strips::kRows; ++y) {
        const auto results = four_results(
            code, block.left + pixel, block.top + y,
            tiles.from(pixel * Inputs::kBytes, y).template at<Words<Inputs::kBytes>>(0, 0)...);
        out.from(pixel * Result::kBytes, y).put(0, 0, points(results));
      }
    }
  }

 private:
  template <class Code>
  static PIXFUSE_INLINE auto four_results(const Code& code, int x, int y,
                                          Words<Inputs::kBytes>... inputs) {
    Words<Result::kBytes> words{};
    PIXFUSE_UNROLL
    for (int pixel = 0; pixel < 4; ++pixel) {
      u32 bits[Result::kChannels];
      code(bits, static_cast<float>(x + pixel), static_cast<float>(y),
           Samples<Inputs>(inputs, pixel)...);
      PIXFUSE_UNROLL
      for (int c = 0; c < Result::kChannels; ++c) {
        const int byte = (pixel * Result::kChannels + c) * sizeof(typename Result::Sample);
        words.word[byte / kWordBytes] += bits[c] << byte % kWordBytes * 8;
      }
    }
    return words;
  }
};

}  // namespace pixfuse::cuda::device
