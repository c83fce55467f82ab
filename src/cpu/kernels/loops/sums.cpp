// Sums of 64 bits, and the less usual ends of linear windows.
#include <algorithm>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/loops/sums.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/loops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

void add(Terms<u64> terms, u64* HWY_RESTRICT out, Index count) {
  std::fill_n(out, count, 0);
  for (const u64* term : terms) {
    for (Index i = 0; i < count; ++i) out[i] += term[i];
  }
}

void weigh_twin(Terms<u64> terms, Index first, const Twin<u64, u64>& twin, Index count) {
  u64* HWY_RESTRICT out = twin.out;
  std::fill_n(out, count, twin.start);
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const u64* term = terms[k] + first;
    const u64 weight = twin.weights[k];
    for (Index i = 0; i < count; ++i) out[i] += weight * term[i];
  }
}

void weigh(Terms<u64> terms, const u64* weights, u64* out, Index count) {
  weigh_twin(terms, 0, {{weights, terms.size()}, out}, count);
}

/// The products take the time here, so sharing the loads would gain nothing.
void weigh_twins(Terms<u64> terms, Index first, const Twin<u64, u64>& upper,
                 const Twin<u64, u64>& lower, Index count) {
  weigh_twin(terms.first(upper.weights.size()), first, upper, count);
  weigh_twin(terms.last(lower.weights.size()), first, lower, count);
}

void slide(const u64* entering, const u64* leaving, u64* HWY_RESTRICT sums, Index count) {
  for (Index i = 0; i < count; ++i) sums[i] += entering[i] - leaving[i];
}

template <class Sum, class T>
void divide(const Sum* sums, const Division<Sum>& division, T* out, Index count) {
  fill_from(sums, 0, out, count,
            [sums, bias = division.bias, factor = division.factor](Index i) PIXFUSE_INLINE_LAMBDA {
              if constexpr (scalar::kIsReal<T>) {
                return sums[i] / factor + bias;
              } else {
                const u64 dividend = std::max<i64>(static_cast<i64>(sums[i] + bias), 0);
                return std::min<u64>(dividend / factor, scalar::kMax<T>);
              }
            });
}

template <class Sum>
void drop_signs(Sum* sums, Sum shortfall, Index count) {
  for (Index i = 0; i < count; ++i) {
    if constexpr (std::is_integral_v<Sum>) {
      const Sum sum = sums[i] + shortfall;
      sums[i] = scalar::least<Sum>(sum, -sum);
    } else {
      sums[i] = scalar::magnitude(sums[i] + shortfall);
    }
  }
}

template <class Sum, class T>
void weigh_colours(const Sum* sums, int channels, T* HWY_RESTRICT out, Index pixels) {
  with_channels<4>(channels, [&](auto stride) PIXFUSE_INLINE_LAMBDA {
    for (Index i = 0; i < pixels * stride; i += stride) {
      const T alpha = out[i + stride - 1];
      for (int c = 0; c < stride - 1; ++c)
        out[i + c] = colour_of<T>(sums[i + c], sums[i + stride - 1]);
      out[i + stride - 1] = alpha;  // a store with gaps would not become a vector
    }
  });
}

template <class Sum, class T>
void add_quotients(QuotientKernels<Sum, T>& kernels) {
  kernels.drop_signs = drop_signs<Sum>;
  if constexpr (sizeof(Sum) == 8 || scalar::kIsReal<Sum>) {
    if constexpr (!std::is_same_v<Sum, f64>) kernels.divide = divide<Sum, T>;
    kernels.weigh_colours = weigh_colours<Sum, T>;
  }
}

}  // namespace

void add_sum_loops(Kernels& kernels) {
  kernels.get<SumKernels<u64, u64>>() = {add, weigh, slide, weigh_twins};
  add_quotients<u16, u8>(kernels);
  add_quotients<u32, u8>(kernels);
  add_quotients<u32, u16>(kernels);
  add_quotients<u64, u8>(kernels);
  add_quotients<u64, u16>(kernels);
  add_quotients<f64, u8>(kernels);
  add_quotients<f64, u16>(kernels);
  add_quotients<f32, f32>(kernels);
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
