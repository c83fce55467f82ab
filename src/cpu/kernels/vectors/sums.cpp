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
  accumulate<(sizeof(T) < sizeof(Sum) || scalar::kIsReal<T>)>(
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

/// Adds mirrored rows in 16 bits, so that they share a product. A pair of taps with one half 0 then
/// picks the even samples, or the odd ones, and widens them too.
void weigh_mirrored(Terms<u8> terms, const u32* weights, u32* out, Index count) {
  constexpr int kVectors = 2;
  constexpr Index kStep = kVectors * kLanes<u16>;
  const std::size_t middle = terms.size() / 2;
  const Index last = std::max<Index>(count - kStep, 0);
  for (Index next = 0; next < count; next += kStep) {
    const Index first = std::min(next, last);
    look_ahead(terms.back() + first);
    Vector<u32> even[kVectors] = {splat(0U), splat(0U)};
    Vector<u32> odd[kVectors] = {splat(0U), splat(0U)};
    const auto add_products = [&](std::size_t k, bool has_mirror) PIXFUSE_INLINE_LAMBDA {
      const auto for_even = splat(weights[k]);
      const auto for_odd = hn::ShiftLeft<16>(for_even);
      HWY_UNROLL(2)
      for (int v = 0; v < kVectors; ++v) {
        const Index i = first + v * kLanes<u16>;
        auto samples = load<u16>(terms[k] + i);
        if (has_mirror) samples = hn::Add(samples, load<u16>(terms[2 * middle - k] + i));
        const auto product = [&](Vector<u32> taps) PIXFUSE_INLINE_LAMBDA {
          return as<u32>(multiply_pairs(as<std::int16_t>(samples), as<std::int16_t>(taps)));
        };
        even[v] = hn::Add(even[v], product(for_even));
        odd[v] = hn::Add(odd[v], product(for_odd));
      }
    };
    for (std::size_t k = 0; k < middle; ++k) add_products(k, true);
    add_products(middle, false);
    HWY_UNROLL(2)
    for (int v = 0; v < kVectors; ++v)
      hn::StoreInterleaved2(even[v], odd[v], Tag<u32>(), out + first + v * kLanes<u16>);
  }
}

/// Samples lose `kPairOffset` to fit signed halves. So does their mean, which gets it back at the
/// end. Only the sums of high digits may wrap around.
void average_line(Terms<u16> terms, const DigitPairs* weights, u16* out, Index count) {
  using std::int16_t;
  using std::int32_t;
  using std::uint64_t;
  constexpr int kVectors = 2;
  constexpr Index kStep = kVectors * kLanes<u16>;
  const auto offset = splat<u16>(kPairOffset);
  const Index last = std::max<Index>(count - kStep, 0);
  for (Index next = 0; next < count; next += kStep) {
    const Index first = std::min(next, last);
    look_ahead(terms.back() + first);
    look_ahead(out + first);
    // For the first half of each block of each vector, and for the second.
    auto low = array_of<2 * kVectors>([](int) PIXFUSE_INLINE_LAMBDA { return splat(0U); });
    auto high = low;
    for (std::size_t k = 0; k < terms.size(); k += 2) {
      const auto low_taps = as<int16_t>(splat(weights[k / 2].low));
      const auto high_taps = as<int16_t>(splat(weights[k / 2].high));
      const auto add_products = [&](int half, Vector<u16> pairs) PIXFUSE_INLINE_LAMBDA {
        low[half] = hn::Add(low[half], as<u32>(multiply_pairs(as<int16_t>(pairs), low_taps)));
        high[half] = hn::Add(high[half], as<u32>(multiply_pairs(as<int16_t>(pairs), high_taps)));
      };
      HWY_UNROLL(2)
      for (int v = 0; v < kVectors; ++v) {
        const Index i = first + v * kLanes<u16>;
        const auto a = hn::Xor(load<u16>(terms[k] + i), offset);
        const auto b = hn::Xor(load<u16>(terms[k + 1] + i), offset);
        add_products(2 * v, hn::InterleaveLower(Tag<u16>(), a, b));
        add_products(2 * v + 1, hn::InterleaveUpper(Tag<u16>(), a, b));
      }
    }
    // The means are the upper halves of the lanes. This puts them at the start of each block.
    const auto means = [&](int half) PIXFUSE_INLINE_LAMBDA {
      const auto carried = as<u32>(hn::ShiftRight<8>(as<int32_t>(low[half])));
      const auto sums = hn::Add(hn::Add(high[half], carried), splat(0x8000U));
      return as<uint64_t>(
          hn::TableLookupBytes(as<Byte>(sums), as<Byte>(splat<uint64_t>(0x0f0e0b0a07060302))));
    };
    HWY_UNROLL(2)
    for (int v = 0; v < kVectors; ++v) {
      const auto both = hn::InterleaveLower(Tag<uint64_t>(), means(2 * v), means(2 * v + 1));
      store(hn::Xor(as<u16>(both), offset), out + first + v * kLanes<u16>);
    }
  }
}

/// A `TwinKernel`, where `product(samples, weight)` takes vectors of the term's type and the
/// weight's. Few terms are aligned, and a load across two cache lines takes longer than its product
/// and sum.
template <class T, class Weight, class Sum, class Product>
HWY_INLINE void accumulate_twins(Terms<T> terms, Index first, Twin<Weight, Sum> upper,
                                 Twin<Weight, Sum> lower, Index count, Product product) {
  constexpr int kVectors = 4;
  constexpr Index kStep = kVectors * kLanes<Sum>;
  const std::size_t lower_first = terms.size() - lower.weights.size();
  const Index last = std::max<Index>(count - kStep, 0);
  for (Index next = 0; next < count; next += kStep) {
    const Index i = std::min(next, last);
    Vector<Sum> a[kVectors];
    Vector<Sum> b[kVectors];
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      a[v] = splat(upper.start);
      b[v] = splat(lower.start);
    }
    std::size_t k = 0;
    const auto up_to = [&](std::size_t end, bool in_upper, bool in_lower) PIXFUSE_INLINE_LAMBDA {
      for (; k < end; ++k) {
        HWY_UNROLL(4)
        for (int v = 0; v < kVectors; ++v) {
          const auto samples = in_register(load<T>(terms[k] + first + i + v * kLanes<Sum>));
          if (in_upper) a[v] = hn::Add(a[v], product(samples, splat(upper.weights[k])));
          if (in_lower)
            b[v] = hn::Add(b[v], product(samples, splat(lower.weights[k - lower_first])));
        }
      }
    };
    up_to(lower_first, true, false);
    up_to(upper.weights.size(), true, true);
    up_to(terms.size(), false, true);
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      store(a[v], upper.out + i + v * kLanes<Sum>);
      store(b[v], lower.out + i + v * kLanes<Sum>);
    }
  }
}

template <class Sum>
void weigh_twins(Terms<Sum> terms, Index first, const Twin<Sum, Sum>& upper,
                 const Twin<Sum, Sum>& lower, Index count) {
  accumulate_twins(terms, first, upper, lower, count,
                   [](Vector<Sum> samples, Vector<Sum> weight)
                       PIXFUSE_INLINE_LAMBDA { return hn::Mul(samples, weight); });
}

void weigh_pair_twins(Terms<Pair> terms, Index first, const Twin<Pair, u32>& upper,
                      const Twin<Pair, u32>& lower, Index count) {
  accumulate_twins(
      terms, first, upper, lower, count,
      [](Vector<Pair> samples, Vector<Pair> taps) PIXFUSE_INLINE_LAMBDA {
        return as<u32>(multiply_pairs(as<std::int16_t>(samples), as<std::int16_t>(taps)));
      });
}

void weigh_byte_pair_twins(Terms<BytePair> terms, Index first, const Twin<u32, u16>& upper,
                           const Twin<u32, u16>& lower, Index count) {
  accumulate_twins(terms, first, upper, lower, count,
                   [](Vector<BytePair> samples, Vector<u32> taps) PIXFUSE_INLINE_LAMBDA {
                     return multiply_byte_pairs(samples, as<BytePair>(taps));
                   });
}

/// Adds to each 32-bit lane those that lie a multiple of `kPixel` before it, by doubling. A shift
/// within blocks is the cheaper move, so where they hold whole pixels, those come first.
template <int kPixel, class Sum, int kApart = kPixel>
HWY_INLINE Vector<Sum> with_earlier_lanes(Vector<Sum> sums) {
  constexpr bool kByBlocks = 4 % kPixel == 0;
  if constexpr (kApart >= kLanes<u32>) {
    return sums;
  } else if constexpr (kByBlocks && kApart < 4) {
    const auto earlier = hn::ShiftLeftBytes<4 * kApart>(Tag<Sum>(), sums);
    return with_earlier_lanes<kPixel, Sum, 2 * kApart>(hn::Add(sums, earlier));
  } else {
    const LaneOrder back([](int lane) {
      const int last_in_block = lane / 4 * 4 + 4 - kPixel + lane % kPixel;
      return std::max((kByBlocks ? last_in_block : lane) - kApart, 0);
    });
    const auto has_earlier = hn::Not(hn::FirstN(Tag<u32>(), kApart));
    const auto earlier = hn::IfThenElseZero(has_earlier, as<u32>(back(as<Byte>(sums))));
    return with_earlier_lanes<kPixel, Sum, 2 * kApart>(hn::Add(sums, as<Sum>(earlier)));
  }
}

/// A pixel is whole lanes of 32 bits, or else half of one. Then both halves of a lane take the sum
/// up to its second pixel, and the first gives that pixel's change back.
template <class Sum, int kChannels>
void run_along(const Sum* before, const Sum* entering, const Sum* leaving, Sum* out, Index count) {
  constexpr bool kIsHalf = kChannels * sizeof(Sum) == 2;
  constexpr int kApart = kIsHalf ? 1 : kChannels * sizeof(Sum) / 4;
  const LaneOrder last_pixel([](int lane) { return kLanes<u32> - kApart + lane % kApart; });
  std::array<Sum, kLanes<Sum>> repeated{};
  for (int i = 0; i < kLanes<Sum>; ++i) repeated[i] = before[i % kChannels];
  auto carry = load<Sum>(repeated.data());
  for (Index i = 0; i < count; i += kLanes<Sum>) {
    auto changes = hn::Sub(load<Sum>(entering + i), load<Sum>(leaving + i));
    auto excess = splat<Sum>(0);
    if constexpr (kIsHalf) {
      excess = as<Sum>(hn::ShiftRight<16>(as<u32>(changes)));
      changes = hn::Add(changes, as<Sum>(hn::RotateRight<16>(as<u32>(changes))));
    }
    const auto sums = with_earlier_lanes<kApart, Sum>(changes);
    store(hn::Add(hn::Sub(sums, excess), carry), out + i);
    // No slow move across blocks lies between one carry and the next.
    const auto total = as<Sum>(last_pixel(as<Byte>(sums)));
    carry =
        hn::Add(kLanes<u32> % kApart == 0 ? carry : as<Sum>(last_pixel(as<Byte>(carry))), total);
  }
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

void pair_digits(const u32* in, int stride, Pair* low, Pair* high, Index count) {
  const auto low_bits = splat((1U << kDigitBits) - 1);
  for_each_vector<Pair>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto first = load<u32>(in + i);
    const auto second = load<u32>(in + i + stride);
    store(hn::Or(hn::And(first, low_bits), hn::ShiftLeft<16>(hn::And(second, low_bits))), low + i);
    store(hn::Or(hn::ShiftRight<kDigitBits>(first),
                 hn::ShiftLeft<16>(hn::ShiftRight<kDigitBits>(second))),
          high + i);
  });
}

void join_digits(const u32* low, const u32* high, f64* out, Index count) {
  const hn::Rebind<u32, Tag<f64>> words;
  const hn::RebindToSigned<decltype(words)> ints;
  for_each_vector<f64>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto real = [&](const u32* sums) PIXFUSE_INLINE_LAMBDA {
      return hn::PromoteTo(Tag<f64>(), hn::BitCast(ints, hn::LoadU(words, sums + i)));
    };
    store(hn::Add(hn::Mul(real(high), splat<f64>(1 << kDigitBits)), real(low)), out + i);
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
  if (sizeof(T) == 1 && division.reciprocal != 0) {
    const auto reciprocal = splat(division.reciprocal);
    store_quotients(sums, division.bias, out, count, [&](Vector<Sum> x) PIXFUSE_INLINE_LAMBDA {
      return truncated(hn::Mul(hn::ConvertTo(Tag<f32>(), as<std::int32_t>(x)), reciprocal));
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

template <class T>
void divide_doubles(const f64* sums, const Division<f64>& division, T* out, Index count) {
  const hn::Rebind<std::int32_t, Tag<f64>> ints;
  const hn::Rebind<T, Tag<f64>> narrow;
  const auto bias = splat(division.bias);
  const auto factor = splat(division.factor);
  for_each_vector<f64>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto quotient = hn::Mul(hn::Add(load<f64>(sums + i), bias), factor);
    const auto sample = hn::Clamp(quotient, splat(0.0), splat<f64>(scalar::kMax<T>));
    look_ahead(out + i);
    hn::StoreU(hn::DemoteTo(narrow, hn::DemoteTo(ints, sample)), narrow, out + i);
  });
}

template <class T, class Sum>
void add_sums(SumKernels<T, Sum>& kernels) {
  kernels = {add<T, Sum>, weigh<T, Sum>, slide<T, Sum>};
  if constexpr (std::is_same_v<T, Sum> && sizeof(Sum) >= 4) kernels.weigh_twins = weigh_twins<Sum>;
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
  kernels.get<SumKernels<u16, u16>>().run_along = {nullptr, run_along<u16, 1>, run_along<u16, 2>,
                                                   nullptr, run_along<u16, 4>};
  kernels.get<SumKernels<u32, u32>>().run_along = {nullptr, run_along<u32, 1>, run_along<u32, 2>,
                                                   run_along<u32, 3>, run_along<u32, 4>};
  kernels.get<PairKernels>() = {
      pair<u8, Pair>,        pair<u16, Pair>, pair<u8, BytePair>, weigh_pairs, weigh_pair_twins,
      weigh_byte_pair_twins, weigh_mirrored,  pair_digits,        join_digits, average_line};
  kernels.get<QuotientKernels<u16, u8>>().divide = divide_shorts;
  kernels.get<QuotientKernels<u32, u8>>().divide = divide<u8>;
  kernels.get<QuotientKernels<u32, u16>>().divide = divide<u16>;
  kernels.get<QuotientKernels<f64, u8>>().divide = divide_doubles<u8>;
  kernels.get<QuotientKernels<f64, u16>>().divide = divide_doubles<u16>;
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
