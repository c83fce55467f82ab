// Planes, and warps and resampling with alpha.
#include <algorithm>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/loops/geometry.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/loops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

template <class T>
void merge(const T* const* planes, int channels, T* HWY_RESTRICT out, Index count) {
  std::array<const T*, kMaxChannels> from{};
  std::copy_n(planes, channels, from.begin());
  with_channels<3, 4>(channels, [&](auto stride) PIXFUSE_INLINE_LAMBDA {
    constexpr Index kPart = 256 / sizeof(T);
    for (Index first = 0; first < count; first += kPart) {
      for (int c = 0; c < stride; ++c) look_ahead_of(from[c] + first, kPart);
      look_ahead_of(out + first * stride, kPart * stride);
      for (Index i = first, end = std::min(first + kPart, count); i < end; ++i) {
        for (int c = 0; c < stride; ++c) out[i * stride + c] = from[c][i];
      }
    }
  });
}

/// `scalar::interpolate`. Its branch for floats would keep a loop from becoming vectors.
template <class T>
HWY_INLINE f32 along(f32 from, f32 to, f32 fraction) {
  const f32 blend = scalar::interpolate<u8>(from, to, fraction);
  if constexpr (!scalar::kIsReal<T>) return blend;
  const u32 stays = -u32{fraction == 0};
  return scalar::float_of((scalar::bits_of(from) & stays) | (scalar::bits_of(blend) & ~stays));
}

/// `corner(k)` gives each of the four.
template <class T, class Corner>
HWY_INLINE f32 between(Corner corner, f32 across, f32 down) {
  return along<T>(along<T>(corner(0), corner(1), across), along<T>(corner(2), corner(3), across),
                  down);
}

template <class T>
void interpolate_with_alpha(const WarpRun& run, const Corners<T>& corners, int channels,
                            T* HWY_RESTRICT out) {
  const int count = run.count;
  with_channels<4>(channels, [&](auto stride) PIXFUSE_INLINE_LAMBDA {
    for (Index i = 0; i < count; ++i) {
      const Index last = i * stride + stride - 1;
      const auto alpha_at = [&](int k)
                                PIXFUSE_INLINE_LAMBDA -> f32 { return corners.samples[k][last]; };
      const f32 alpha = between<T>(alpha_at, run.across[i], run.down[i]);
      for (int c = 0; c < stride - 1; ++c) {
        const auto product = [&](int k) PIXFUSE_INLINE_LAMBDA {
          return scalar::times_alpha<T, f32>(corners.samples[k][i * stride + c], alpha_at(k));
        };
        const f32 sum = between<T>(product, run.across[i], run.down[i]);
        out[i * stride + c] = scalar::to_sample<T>(scalar::real_weighted_colour(sum, alpha));
      }
      out[last] = scalar::to_sample<T>(alpha);
    }
  });
}

/// Blends `kBundle` pixels, whose channels lie one after another from `run(k)` on.
template <class T, class Run>
HWY_INLINE void blend_with_alpha(std::span<const std::int32_t> weights, Run run, int channels,
                                 T* out) {
  using Sum = std::conditional_t<sizeof(T) == 2, i64, f64>;  // doubles cannot hold those of `u16`
  const int last = (channels - 1) * kBundle;
  std::array<Sum, kBundle> alpha{};
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const T* in = run(k);
    for (int i = 0; i < kBundle; ++i) alpha[i] += static_cast<Sum>(weights[k]) * in[last + i];
  }
  for (int first = 0; first < last; first += kBundle) {
    std::array<Sum, kBundle> sums{};
    for (std::size_t k = 0; k < weights.size(); ++k) {
      const T* in = run(k);
      for (int i = 0; i < kBundle; ++i)
        sums[i] += weights[k] * scalar::times_alpha<T, Sum>(in[first + i], in[last + i]);
    }
    fill(out + first, kBundle,
         [&](Index i) PIXFUSE_INLINE_LAMBDA { return colour_of<T>(sums[i], alpha[i]); });
  }
  using Exact = std::conditional_t<sizeof(T) == 1, int, Sum>;
  fill(out + last, kBundle, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    return scalar::resampled<T>(static_cast<Exact>(alpha[i]));
  });
}

template <class T>
void along_with_alpha(std::span<const Blend> blends, const T* in, Index origin, int channels,
                      T* out) {
  const Index pixel = channels * kBundle;
  for (const Blend& each : blends) {
    const T* first = in + (each.first - origin) * pixel;
    blend_with_alpha(
        each.weights, [&](Index k) PIXFUSE_INLINE_LAMBDA { return first + k * pixel; }, channels,
        out);
    out += pixel;
  }
}

template <class T>
void down_with_alpha(Terms<T> rows, const std::int32_t* weights, int channels, T* HWY_RESTRICT out,
                     Index pixels) {
  using Sum = std::conditional_t<sizeof(T) == 2, i64, f64>;
  using Exact = std::conditional_t<sizeof(T) == 1, int, Sum>;
  constexpr Index kPart = 128;
  with_channels<4>(channels, [&](auto stride) PIXFUSE_INLINE_LAMBDA {
    for (Index first = 0; first < pixels; first += kPart) {
      const Index count = std::min(+kPart, pixels - first);
      std::array<std::array<Sum, kPart>, kMaxChannels> sums{};
      for (std::size_t k = 0; k < rows.size(); ++k) {
        const T* in = rows[k] + first * stride;
        const Sum weight = weights[k];
        for (Index i = 0; i < count; ++i) {
          const Sum alpha = in[i * stride + stride - 1];
          for (int c = 0; c < stride - 1; ++c)
            sums[c][i] += weight * scalar::times_alpha<T, Sum>(in[i * stride + c], alpha);
          sums[stride - 1][i] += weight * alpha;
        }
      }
      for (Index i = 0; i < count; ++i) {
        T* pixel = out + (first + i) * stride;
        const Sum alpha = sums[stride - 1][i];
        for (int c = 0; c < stride - 1; ++c) pixel[c] = colour_of<T>(sums[c][i], alpha);
        pixel[stride - 1] = scalar::resampled<T>(static_cast<Exact>(alpha));
      }
    }
  });
}

void pairs_along(std::span<const TapPair> taps, const u8* in, Index origin, int channels,
                 u16* HWY_RESTRICT out) {
  with_channels<1, 2, 3, 4>(channels, [&](auto stride) PIXFUSE_INLINE_LAMBDA {
    for (const auto [places, weights] : taps) {
      const u8* left = in + (places[0] - origin) * stride;
      const u8* right = in + (places[1] - origin) * stride;
      for (int c = 0; c < stride; ++c)
        *out++ = scalar::OpenCvPasses::between(left[c] * weights[0] + right[c] * weights[1]);
    }
  });
}

void pairs_down(const u16* upper, const u16* lower, const TapPair& taps, u8* out, Index count) {
  using Passes = scalar::OpenCvPasses;
  fill(out, count, [=, weights = taps.weights](Index i) PIXFUSE_INLINE_LAMBDA {
    return Passes::result(Passes::term(upper[i], weights[0]) + Passes::term(lower[i], weights[1]));
  });
}

template <class T>
void add_geometry(Kernels& kernels) {
  kernels.get<PlaneKernels<T>>().merge = merge<T>;
  kernels.get<WarpKernels<T>>().interpolate[1] = interpolate_with_alpha<T>;
  kernels.get<ResampleKernels<T>>().along[1] = along_with_alpha<T>;
  kernels.get<ResampleKernels<T>>().down[1] = down_with_alpha<T>;
}

}  // namespace

void add_geometry_loops(Kernels& kernels) {
  add_geometry<u8>(kernels);
  add_geometry<u16>(kernels);
  add_geometry<f32>(kernels);
  kernels.pairs_along = pairs_along;
  kernels.pairs_down = pairs_down;
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
