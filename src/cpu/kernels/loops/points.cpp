// Points other than formulas, and conversions between kinds of number.
#include <array>
#include <cstring>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/loops/points.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/loops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

void mix(const f32* in, const Mix& mix, int channels, f32* out, Index count) {
  const std::array<int, kMaxChannels> weights = mix.weights;
  with_channels<3, 4>(channels, [&](auto stride) PIXFUSE_INLINE_LAMBDA {
    fill_from(in, stride, out, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
      const auto term = [&](int c) PIXFUSE_INLINE_LAMBDA {
        const f32 weight = static_cast<f32>(weights[c]) / (1 << Mix::kFractionBits);
        const f32 product = c < stride ? weight * in[i * stride + c] : 0;
        return weight == 0 ? 0 : product;
      };
      return (term(0) + term(2)) + term(1);
    });
  });
}

template <class T>
void compare(const T* in, const f32* levels, bool invert, u8* out, Index count) {
  const u8 flip = invert ? 255 : 0;
  fill(out, count,
       [=](Index i) PIXFUSE_INLINE_LAMBDA { return (in[i] >= levels[i] ? 255 : 0) ^ flip; });
}

template <class T>
void premultiply(const T* in, int channels, Product<T>* HWY_RESTRICT out, Index pixels) {
  with_channels<4>(channels, [&](auto stride) PIXFUSE_INLINE_LAMBDA {
    for (Index i = 0; i < pixels * stride; i += stride) {
      const Product<T> alpha = in[i + stride - 1];
      for (int c = 0; c < stride - 1; ++c)
        out[i + c] = scalar::times_alpha<T, Product<T>>(in[i + c], alpha);
      out[i + stride - 1] = alpha;
    }
  });
}

/// Takes each pixel as one word.
template <class Word, class T>
void fill_hidden_words(const T* in, const T* fill_pixel, T* HWY_RESTRICT out, Index pixels) {
  constexpr Index kChannels = sizeof(Word) / sizeof(T);
  const auto word_at = [](const T* pixel) PIXFUSE_INLINE_LAMBDA {
    Word word = 0;
    std::memcpy(&word, pixel, sizeof(word));
    return word;
  };
  std::array<T, kChannels> opaque{};
  opaque.back() = scalar::kMax<T>;
  const Word alpha = word_at(opaque.data());
  const Word replacement = word_at(fill_pixel);
  for (Index i = 0; i < pixels; ++i) {
    const Word pixel = word_at(in + i * kChannels);
    const Word result = (pixel & alpha) == 0 ? replacement : pixel;
    std::memcpy(out + i * kChannels, &result, sizeof(result));
  }
}

template <class T>
void fill_hidden_pixels(const T* in, const T* fill_pixel, int channels, T* out, Index pixels) {
  using TwoSamples = std::conditional_t<sizeof(T) == 1, u16, u32>;
  using FourSamples = std::conditional_t<sizeof(T) == 1, u32, u64>;
  if (channels == 2) return fill_hidden_words<TwoSamples>(in, fill_pixel, out, pixels);
  fill_hidden_words<FourSamples>(in, fill_pixel, out, pixels);
}

template <class T>
void square(const T* in, Square<T>* out, Index count) {
  fill(out, count,
       [=](Index i) PIXFUSE_INLINE_LAMBDA { return static_cast<Square<T>>(in[i]) * in[i]; });
}

template <class T>
void sauvola(const scalar::Sauvola& test, const T* in, const f64* sums, const f64* squares, u8* out,
             Index count) {
  fill(out, count, [=](Index i) PIXFUSE_INLINE_LAMBDA {
    return test.passes(in[i], sums[i], squares[i]) ? 255 : 0;
  });
}

template <class T>
void add_points(PointKernels<T>& kernels) {
  if constexpr (scalar::kIsReal<T>) kernels.mix = mix;
  kernels.compare = compare<T>;
  kernels.premultiply = premultiply<T>;
  if constexpr (!scalar::kIsReal<T>) kernels.fill_hidden_pixels = fill_hidden_pixels<T>;
  kernels.square = square<T>;
  kernels.sauvola = sauvola<T>;
}

template <class From, class To>
void cast(const Byte* in, Byte* out, Index count) {
  fill_from(row_of<From>(in), 1, row_of<To>(out), count,
            [=](Index i) PIXFUSE_INLINE_LAMBDA { return row_of<From>(in)[i]; });
}

template <class From, class... To>
void add_casts(ConversionKernels& kernels) {
  ((kernels.cast(kNumber<From>, kNumber<To>) = cast<From, To>), ...);
}

}  // namespace

void add_point_loops(Kernels& kernels) {
  add_points<u8>(kernels);
  add_points<u16>(kernels);
  add_points<f32>(kernels);
  add_casts<u8, u32, u64, f64>(kernels);
  add_casts<u16, u32, u64, f64>(kernels);
  add_casts<u32, u64, f64>(kernels);
  add_casts<u64, f64>(kernels);
  add_casts<f32, f64>(kernels);
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
