// A pixel program, from any number of tiles to another. As in pointwise.hpp, a thread takes four
// pixels at a time.
#pragma once

#include "cuda/kernels/pointwise.hpp"
#include "primitives/scalar/opcodes.hpp"

namespace pixfuse::cuda::device {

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

/// `Result` and each of `Inputs` is a `Pixel`. The host writes the code as a lambda, such as this
/// one for `r - g`:
///
///     [&](float* out, float, float, const auto& in0) {
///       const float t0 = in0.value(0);
///       const float t1 = in0.value(1);
///       const float t2 = op<1>(t0, t1, t1);
///       out[0] = t2;
///     }
template <class Strips, class Result, class... Inputs>
struct Programmed {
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
    using Sample = typename Result::Sample;
    Words<Result::kBytes> words{};
    PIXFUSE_UNROLL
    for (int pixel = 0; pixel < 4; ++pixel) {
      float values[Result::kChannels];
      code(values, static_cast<float>(x + pixel), static_cast<float>(y),
           Samples<Inputs>(inputs, pixel)...);
      PIXFUSE_UNROLL
      for (int c = 0; c < Result::kChannels; ++c) {
        const int byte = (pixel * Result::kChannels + c) * sizeof(Sample);
        words.word[byte / kWordBytes] += sample_bits(to_sample<Sample>(values[c]))
                                         << byte % kWordBytes * 8;
      }
    }
    return words;
  }
};

}  // namespace pixfuse::cuda::device
