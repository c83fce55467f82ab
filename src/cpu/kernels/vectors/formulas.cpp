// The ways to and from the floats of a pixel program, and programs that take both ways in
// registers.
#include <limits>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/vectors/formulas.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

using Floats = Vector<f32>;

template <class T>
void to_floats(const Byte* in, Byte* out, Index count) {
  for_each_vector<f32>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    store(load_floats(row_of<T>(in) + i), row_of<f32>(out) + i);
  });
}

/// `scalar::to_sample`, all but the bounds of the sample, which narrowing sees to.
HWY_INLINE Vector<std::int32_t> rounded(Floats value) {
  const Floats raised = hn::Add(value, splat(0.5F));
  const Floats most = splat(65'535.0F);
  // Either way NaN stays NaN.
  if constexpr (HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128) return truncated(hn::Min(most, raised));
  return truncated(hn::IfThenElse(hn::Gt(raised, most), most, raised));
}

/// Stores `value(i)` for each vector of floats, after calling `ahead(i)` for each of samples.
template <class T, class Ahead, class Value>
HWY_INLINE void store_as_samples(T* out, Index count, Ahead ahead, Value value) {
  const Narrower<std::int32_t> narrow;
  for_each_aligned_vector(out, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto whole = [&](int k)
                           PIXFUSE_INLINE_LAMBDA { return rounded(value(i + k * kLanes<f32>)); };
    ahead(i);
    if constexpr (sizeof(T) == 1) {
      store(narrow(whole), out + i);
    } else if constexpr (sizeof(T) == 2) {
      const hn::Rebind<u16, Tag<f32>> half;
      HWY_UNROLL(2)
      for (int k = 0; k < 2; ++k)
        hn::StoreU(hn::DemoteTo(half, whole(k)), half, out + i + k * kLanes<f32>);
    } else {
      store(value(i), out + i);
    }
  });
}

template <class T>
void round_to(const Byte* in, Byte* out, Index count) {
  store_as_samples(
      row_of<T>(out), count, [](Index) PIXFUSE_INLINE_LAMBDA {},
      [&](Index i) PIXFUSE_INLINE_LAMBDA { return load<f32>(row_of<f32>(in) + i); });
}

template <class T>
void scale_to_bytes(const Byte* in, f32 multiplier, f32 offset, f32 divisor, u8* out, Index count) {
  const T* samples = row_of<T>(in);
  const bool divides = divisor != 1;
  const auto ahead = [&](Index i) PIXFUSE_INLINE_LAMBDA {
    for (Index k = 0; k < kLanes<u8>; k += kCacheLine / sizeof(T)) look_ahead(samples + i + k);
    look_ahead(out + i);
  };
  store_as_samples(out, count, ahead, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto scaled =
        hn::Add(hn::Mul(load_floats(samples + i), splat(multiplier)), splat(offset));
    return divides ? hn::Div(scaled, splat(divisor)) : scaled;
  });
}

template <class T>
void combine_as_floats(const Combination& rule, const T* first, const T* second, Index distance,
                       T* out, Index count) {
  const auto ahead = [&](Index i) PIXFUSE_INLINE_LAMBDA {
    if (distance == 0) return;
    fetch(first + i, distance);
    fetch(second + i, distance);
    fetch(out + i, distance);
  };
  const auto each = [&](auto result) PIXFUSE_INLINE_LAMBDA {
    store_as_samples(out, count, ahead, [&](Index i) PIXFUSE_INLINE_LAMBDA {
      return result(load_floats(first + i), load_floats(second + i));
    });
  };
  using enum Combination::Operation;
  const Floats scale = splat(rule.scale);
  const Floats by_zero =
      splat(rule.operation == divide_or_zero ? 0.0F : std::numeric_limits<f32>::quiet_NaN());
  switch (rule.operation) {
    case add:
      return each([&](Floats a, Floats b) PIXFUSE_INLINE_LAMBDA { return (a + b) * scale; });
    case subtract:
      return each([&](Floats a, Floats b) PIXFUSE_INLINE_LAMBDA { return (a - b) * scale; });
    case difference:
      return each([&](Floats a, Floats b) PIXFUSE_INLINE_LAMBDA {
        return hn::AndNot(hn::SignBit(Tag<f32>()), a - b) * scale;
      });
    case multiply:
      return each([&](Floats a, Floats b) PIXFUSE_INLINE_LAMBDA { return a * b * scale; });
    case divide:
    case divide_or_zero:
      return each([&](Floats a, Floats b) PIXFUSE_INLINE_LAMBDA {
        return hn::IfThenZeroElse(b == by_zero, a * scale / b);
      });
    case magnitude:
      return each([&](Floats a, Floats b)
                      PIXFUSE_INLINE_LAMBDA { return hn::Sqrt(a * a + b * b); });
    case extrapolate:
      return each([&](Floats a, Floats b) PIXFUSE_INLINE_LAMBDA { return a + scale * (a - b); });
    default:
      return each([&](Floats a, Floats b) PIXFUSE_INLINE_LAMBDA {
        return hn::IfThenElseZero(a > b - scale, splat(255.0F));
      });
  }
}

}  // namespace

void add_formula_vectors(Kernels& kernels) {
  kernels.cast(Number::u8, Number::f32) = to_floats<u8>;
  kernels.cast(Number::u16, Number::f32) = to_floats<u16>;
  kernels.round[static_cast<int>(Type::u8)] = round_to<u8>;
  kernels.round[static_cast<int>(Type::u16)] = round_to<u16>;
  kernels.get<PointKernels<u8>>().combine_as_floats = combine_as_floats<u8>;
  kernels.get<PointKernels<u16>>().combine_as_floats = combine_as_floats<u16>;
  kernels.get<PointKernels<f32>>().combine_as_floats = combine_as_floats<f32>;
  kernels.scale_to_bytes = {scale_to_bytes<u8>, scale_to_bytes<u16>, scale_to_bytes<f32>};
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
