// Weighted sums of runs, and their division.
#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/vectors/sums.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

/// Adding to -0 changes no float, not even -0.
template <class Sum>
constexpr Sum kNothing = static_cast<Sum>(-0.0);

template <class T, class Sum>
void add(Terms<T> terms, Sum* out, Index count) {
  accumulate<false>(terms, kNothing<Sum>, out, count,
                    [&](Vector<Sum> so_far, std::size_t k, Index i)
                        PIXFUSE_INLINE_LAMBDA { return hn::Add(so_far, load<Sum>(terms[k] + i)); });
}

template <class T, class Sum>
void weigh(Terms<T> terms, const Sum* weights, Sum* out, Index count) {
  accumulate<(sizeof(T) < sizeof(Sum))>(
      terms, kNothing<Sum>, out, count,
      [&](Vector<Sum> so_far, std::size_t k, Index i) PIXFUSE_INLINE_LAMBDA {
        return hn::Add(so_far, hn::Mul(load<Sum>(terms[k] + i), splat(weights[k])));
      });
}

void weigh_pairs(Terms<Pair> terms, const Pair* weights, u32* out, Index count) {
  using Sum = u32;
  accumulate<false>(terms, 0, out, count,
                    [&](Vector<Sum> so_far, std::size_t k, Index i) PIXFUSE_INLINE_LAMBDA {
                      const auto samples = as<std::int16_t>(load<Pair>(terms[k] + i));
                      const auto taps = as<std::int16_t>(splat(weights[k]));
                      return hn::Add(so_far, as<Sum>(multiply_pairs(samples, taps)));
                    });
}

void weigh_byte_pairs(Terms<BytePair> terms, const BytePair* weights, u16 start, u16* out,
                      Index count) {
  accumulate<false>(terms, start, out, count,
                    [&](Vector<u16> so_far, std::size_t k, Index i) PIXFUSE_INLINE_LAMBDA {
                      const auto samples = load<BytePair>(terms[k] + i);
                      return hn::Add(so_far, multiply_byte_pairs(samples, splat(weights[k])));
                    });
}

template <class T, class AnyPair>
void pair(const T* in, int stride, AnyPair* out, Index count) {
  for_each_vector<AnyPair>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto second = hn::ShiftLeft<4 * sizeof(AnyPair)>(load<AnyPair>(in + i + stride));
    auto pairs = hn::Or(load<AnyPair>(in + i), second);
    if constexpr (sizeof(T) == 2)
      pairs = hn::Xor(pairs, splat(pair_of<Pair>(kPairOffset, kPairOffset)));
    store(pairs, out + i);
  });
}

template <class T, class Sum>
void slide(const T* entering, const T* leaving, Sum* sums, Index count) {
  const auto moved = [&](Index i) PIXFUSE_INLINE_LAMBDA {
    return hn::Add(load<Sum>(sums + i), hn::Sub(load<Sum>(entering + i), load<Sum>(leaving + i)));
  };
  // This works in place, so the last vector is made before the one that it overlaps is stored.
  const Index last = std::max<Index>(count - kLanes<Sum>, 0);
  const auto tail = moved(last);
  for (Index i = 0; i < last; i += kLanes<Sum>) {
    look_ahead(entering + i);
    store(moved(i), sums + i);
  }
  store(tail, sums + last);
}

/// Stores `quotient(sums + bias)`, saturated to 16 bits.
template <class Quotient>
HWY_INLINE void store_quotients(const u32* sums, u32 bias, u16* out, Index count,
                                Quotient quotient) {
  const hn::Rebind<u16, Tag<u32>> narrow;
  for_each_vector<u32>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto wide = as<std::int32_t>(quotient(hn::Add(load<u32>(sums + i), splat(bias))));
    look_ahead(out + i);
    hn::StoreU(hn::DemoteTo(narrow, wide), narrow, out + i);
  });
}

/// Stores `quotient(sums + bias)`, saturated to bytes.
template <class Sum, class Quotient>
HWY_INLINE void store_quotients(const Sum* sums, Sum bias, Byte* out, Index count,
                                Quotient quotient) {
  using Signed = std::make_signed_t<Sum>;
  const auto biases = splat(bias);
  const Narrower<Signed> narrow;
  for_each_vector<Byte>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto part = [&](int k) PIXFUSE_INLINE_LAMBDA {
      return as<Signed>(quotient(hn::Add(load<Sum>(sums + i + k * kLanes<Sum>), biases)));
    };
    look_ahead(out + i);
    store(narrow(part), out + i);
  });
}

void divide_shorts(const u16* sums, const Division<u16>& division, Byte* out, Index count) {
  const auto factor = splat(division.factor);
  const int shift = division.shift;
  const auto deficit = splat(division.deficit);
  const auto most = splat<u16>(255);  // narrowing would take the top bit for a sign
  store_quotients(sums, division.bias, out, count, [&](Vector<u16> x) PIXFUSE_INLINE_LAMBDA {
    const auto high = hn::MulHigh(hn::SaturatedSub(x, deficit), factor);
    return hn::Min(hn::ShiftRightSame(high, shift), most);
  });
}

template <class T>
void divide(const u32* sums, const Division<u32>& division, T* out, Index count) {
  using Sum = u32;
  const int shift = division.shift;
  if (division.factor == 1) {
    store_quotients(sums, division.bias, out, count, [&](Vector<Sum> x) PIXFUSE_INLINE_LAMBDA {
      return hn::ShiftRightSame(as<std::int32_t>(x), shift);
    });
    return;
  }
  const auto factor = splat(division.factor);
  store_quotients(sums, division.bias, out, count, [&](Vector<Sum> signed_x) PIXFUSE_INLINE_LAMBDA {
    const auto x = as<Sum>(hn::Max(as<std::int32_t>(signed_x), splat<std::int32_t>(0)));
    const auto even = hn::MulEven(x, factor);
    const auto odd = hn::MulEven(as<Sum>(hn::ShiftRight<32>(as<std::uint64_t>(x))), factor);
    const auto high_halves = hn::OddEven(as<Sum>(odd), as<Sum>(hn::ShiftRight<32>(even)));
    return hn::ShiftRightSame(high_halves, shift - 32);
  });
}

template <class T, class Sum>
void add_sums(SumKernels<T, Sum>& kernels) {
  kernels = {add<T, Sum>, weigh<T, Sum>, slide<T, Sum>};
}

}  // namespace

void add_sum_vectors(Kernels& kernels) {
  add_sums<u8, u16>(kernels);
  add_sums<u8, u32>(kernels);
  add_sums<u16, u16>(kernels);
  add_sums<u16, u32>(kernels);
  add_sums<u32, u32>(kernels);
  add_sums<f32, f32>(kernels);
  add_sums<f64, f64>(kernels);
  kernels.get<PairKernels>() = {pair<u8, Pair>, pair<u16, Pair>, pair<u8, BytePair>, weigh_pairs,
                                weigh_byte_pairs};
  kernels.get<QuotientKernels<u16, u8>>().divide = divide_shorts;
  kernels.get<QuotientKernels<u32, u8>>().divide = divide<u8>;
  kernels.get<QuotientKernels<u32, u16>>().divide = divide<u16>;
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
