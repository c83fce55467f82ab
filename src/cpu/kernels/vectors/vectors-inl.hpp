// What the vector kernels share: how to walk a run, and the few operations that Highway 1.0 lacks.
//
// Like every -inl header, this is compiled once for each instruction set. All of those have vectors
// of a fixed size, made of 16-byte blocks.
#if defined(PIXFUSE_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_VECTORS_INL
#undef PIXFUSE_VECTORS_INL
#else
#define PIXFUSE_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "cpu/kernels/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;

template <class T>
inline constexpr Index kLanes = hn::MaxLanes(Tag<T>());
inline constexpr int kBlocks = kLanes<Byte> / 16;
static_assert(kBlocks >= 1 && kLanes<Byte> <= kLeastRun);

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

/// The same bits, in lanes of another type.
template <class T, class V>
HWY_INLINE Vector<T> as(V vector) {
  return hn::BitCast(Tag<T>(), vector);
}

/// A vector of `T`, widened if the samples are narrower.
template <class T, class Sample>
HWY_INLINE Vector<T> load(const Sample* samples) {
  if constexpr (sizeof(T) == sizeof(Sample)) {
    return as<T>(hn::LoadU(Tag<Sample>(), samples));
  } else {
    return hn::PromoteTo(Tag<T>(), hn::LoadU(hn::Rebind<Sample, Tag<T>>(), samples));
  }
}

template <class T>
HWY_INLINE Vector<f32> load_floats(const T* samples) {
  if constexpr (scalar::kIsReal<T>) {
    return load<f32>(samples);
  } else {
    return hn::ConvertTo(Tag<f32>(), load<std::int32_t>(samples));
  }
}

template <class T>
HWY_INLINE void store(Vector<T> vector, T* out) {
  hn::StoreU(vector, Tag<T>(), out);
}

template <class Item, int... kIndices>
HWY_INLINE auto array_of(Item item, std::integer_sequence<int, kIndices...>) {
  return std::array{item(kIndices)...};
}

/// The array of `item(i)`. On Arm, one of vectors cannot be made first and filled later: its
/// constructor would lack their instruction set.
template <int kCount, class Item>
HWY_INLINE auto array_of(Item item) {
  return array_of(item, std::make_integer_sequence<int, kCount>());
}

/// Keeps the compiler from loading a vector again for each use.
template <class V>
HWY_INLINE V in_register(V vector) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128 && HWY_COMPILER_GCC_ACTUAL
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

/// For runs that may lie in an image. The processor fetches ahead only while a stage streams
/// through memory, so memory would idle during all the others. This hint keeps a row or so on its
/// way to the second cache.
HWY_INLINE void look_ahead(const void* samples) { fetch(samples, kLookAhead); }

/// Calls `body(i)` for each vector of `T` in `[first, count)`. The last steps back to end at
/// `count`, though not to before 0.
template <class T, class Body>
HWY_INLINE void for_each_vector(Index first, Index count, Body body) {
  const Index last = std::max<Index>(count - kLanes<T>, 0);
  for (Index i = first; i < count; i += kLanes<T>) body(i < last ? i : last);
}

/// The same from 0, but all vectors between the first and the last start where one of `out` is
/// aligned, so that no store straddles two cache lines.
template <class T, class Body>
HWY_INLINE void for_each_aligned_vector(const T* out, Index count, Body body) {
  const Index last = std::max<Index>(count - kLanes<T>, 0);
  const auto early =
      static_cast<Index>(reinterpret_cast<std::uintptr_t>(out) / sizeof(T) % kLanes<T>);
  for (Index i = 0, next = kLanes<T> - early; i < count; i = next, next += kLanes<T>)
    body(i < last ? i : last);
}

/// Stores each vector of `out` as `value(i)`, for work so light that memory bounds it. There it
/// shows if a store straddles two cache lines, or if a load must wait to learn whether it overlaps
/// the store before. So this goes by whole lines of `out`, two at a time, and calls `hint(i)` once
/// for each.
template <class T, class Hint, class Value>
HWY_INLINE void stream(T* out, Index count, Hint hint, Value value) {
  constexpr Index kLine = kCacheLine / sizeof(T);
  constexpr int kVectors = 2 * kLine / kLanes<T>;
  const auto single = [&](Index i) PIXFUSE_INLINE_LAMBDA { store(value(i), out + i); };
  const auto before_line =
      static_cast<Index>(-reinterpret_cast<std::uintptr_t>(out) % kCacheLine / sizeof(T));
  Index first = std::min(before_line, count);
  for_each_vector<T>(0, first, single);
  for (; first + 2 * kLine <= count; first += 2 * kLine) {
    hint(first);
    hint(first + kLine);
    Vector<T> values[kVectors];
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) values[v] = value(first + v * kLanes<T>);
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) store(values[v], out + first + v * kLanes<T>);
  }
  for_each_vector<T>(first, count, single);
}

/// Starts each vector of `out` as `neutral`, and takes it through `step(so_far, k, i)` for every
/// term k. Four vectors go together, to share each term's address and weight and to hide latency.
template <bool kMayBeImage, class Term, class T, class Step>
HWY_INLINE void accumulate(Terms<Term> terms, std::type_identity_t<T> neutral, T* out, Index count,
                           Step step) {
  constexpr Index kStep = kLanes<T>;
  Index first = 0;
  for (; first + 4 * kStep <= count; first += 4 * kStep) {
    // Only rows of samples can lie in an image, and of those only the last is new.
    if constexpr (kMayBeImage) {
      for (Index i = 0; i < 4 * kStep; i += kCacheLine / sizeof(Term))
        look_ahead(terms.back() + first + i);
      if constexpr (sizeof(T) == sizeof(Term)) {
        for (Index i = 0; i < 4 * kStep; i += kCacheLine / sizeof(T)) look_ahead(out + first + i);
      }
    }
    Vector<T> a = splat(neutral);
    Vector<T> b = a;
    Vector<T> c = a;
    Vector<T> d = a;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      a = step(a, k, first);
      b = step(b, k, first + kStep);
      c = step(c, k, first + 2 * kStep);
      d = step(d, k, first + 3 * kStep);
    }
    store(a, out + first);
    store(b, out + first + kStep);
    store(c, out + first + 2 * kStep);
    store(d, out + first + 3 * kStep);
  }
  for_each_vector<T>(first, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    Vector<T> so_far = splat(neutral);
    for (std::size_t k = 0; k < terms.size(); ++k) so_far = step(so_far, k, i);
    store(so_far, out + i);
  });
}

/// From the least to the greatest.
template <class V>
HWY_INLINE std::array<V, 3> in_order(const std::array<V, 3>& three) {
  const auto low = hn::Min(three[0], three[1]);
  const auto high = hn::Max(three[0], three[1]);
  return {hn::Min(low, three[2]), hn::Max(low, hn::Min(high, three[2])), hn::Max(high, three[2])};
}

/// `a[2 i] * b[2 i] + a[2 i + 1] * b[2 i + 1]`
HWY_INLINE Vector<std::int32_t> multiply_pairs(Vector<std::int16_t> a, Vector<std::int16_t> b) {
  const Tag<std::int32_t> tag;
  auto second = hn::Zero(tag);
  const auto first = hn::ReorderWidenMulAccumulate(tag, a, b, hn::Zero(tag), second);
  return hn::RearrangeToOddPlusEven(first, second);
}

/// The same for unsigned samples and signed taps of a byte each. The sums must fit 16 signed bits.
HWY_INLINE Vector<std::uint16_t> multiply_byte_pairs(Vector<BytePair> samples,
                                                     Vector<BytePair> taps) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_maddubs_epi16(samples.raw, taps.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_maddubs_epi16(samples.raw, taps.raw)};
#elif HWY_TARGET == HWY_SSSE3
  return {_mm_maddubs_epi16(samples.raw, taps.raw)};
#else
  const auto first = as<BytePair>(hn::ShiftRight<8>(as<std::int16_t>(hn::ShiftLeft<8>(taps))));
  const auto second = as<BytePair>(hn::ShiftRight<8>(as<std::int16_t>(taps)));
  return hn::Add(hn::Mul(hn::And(samples, splat<BytePair>(0xFF)), first),
                 hn::Mul(hn::ShiftRight<8>(samples), second));
#endif
}

/// Toward 0. The values must not be above the range of the result; NaN and those below it give a
/// number that is not positive. Highway would spend three more instructions on those.
HWY_INLINE Vector<std::int32_t> truncated(Vector<f32> values) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_maskz_cvttps_epi32(0xFFFF, values.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_cvttps_epi32(values.raw)};
#elif HWY_TARGET == HWY_SSSE3
  return {_mm_cvttps_epi32(values.raw)};
#else
  return hn::ConvertTo(Tag<std::int32_t>(),
                       hn::IfThenElseZero(hn::Gt(values, splat(0.0F)), values));
#endif
}

/// The sum of `|a[i] - b[i]|` over each eight bytes.
HWY_INLINE Vector<std::uint64_t> distances(Vector<Byte> a, Vector<Byte> b) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_sad_epu8(a.raw, b.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_sad_epu8(a.raw, b.raw)};
#else
  return hn::SumsOf8(hn::Sub(hn::Max(a, b), hn::Min(a, b)));
#endif
}

/// Saturates to bytes. Each block of the result holds that block of `a`, then that of `b`.
HWY_INLINE Vector<Byte> pack_blocks(Vector<std::int16_t> a, Vector<std::int16_t> b) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_packus_epi16(a.raw, b.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_packus_epi16(a.raw, b.raw)};
#else
  static_assert(kBlocks == 1);
  const hn::Half<Tag<Byte>> half;
  return hn::Combine(Tag<Byte>(), hn::DemoteTo(half, b), hn::DemoteTo(half, a));
#endif
}

/// Moves 32-bit lanes across blocks: lane `i` of a result is lane `source(i)` of its argument.
class LaneOrder {
 public:
  template <class Source>
  HWY_INLINE explicit LaneOrder(Source source) {
    std::array<std::int32_t, kLanes<std::int32_t>> lanes{};
    HWY_UNROLL(16)
    for (int i = 0; i < kLanes<std::int32_t>; ++i) lanes[i] = source(i);
    indices_ = hn::SetTableIndices(Tag<std::int32_t>(), lanes.data());
  }

  HWY_INLINE explicit LaneOrder(Vector<std::int32_t> sources)
      : indices_(hn::IndicesFromVec(Tag<std::int32_t>(), sources)) {}

  HWY_INLINE Vector<Byte> operator()(Vector<Byte> bytes) const {
    return as<Byte>(hn::TableLookupLanes(as<std::int32_t>(bytes), indices_));
  }

 private:
  decltype(hn::SetTableIndices(Tag<std::int32_t>(), static_cast<std::int32_t*>(nullptr))) indices_;
};

/// Saturates two vectors of 16-bit lanes, or four of 32-bit lanes, to one of bytes, in order.
/// Packing works within blocks, so one move across them follows.
template <class Lane>
class Narrower {
 public:
  HWY_INLINE Narrower()
      : order_([](int lane) {
          constexpr int kShare = 4 / sizeof(Lane);  // the lanes that each part has in a block
          const int part = lane / (kShare * kBlocks);
          const int block = lane / kShare % kBlocks;
          return 4 * block + kShare * part + lane % kShare;
        }) {}

  /// `part(k)` gives the k-th of the wide vectors.
  template <class Part>
  HWY_INLINE Vector<Byte> operator()(Part part) const {
    if constexpr (sizeof(Lane) == 2) {
      return in_order(pack_blocks(part(0), part(1)));
    } else {
      const Tag<std::int16_t> tag;
      return in_order(pack_blocks(hn::ReorderDemote2To(tag, part(0), part(1)),
                                  hn::ReorderDemote2To(tag, part(2), part(3))));
    }
  }

 private:
  [[nodiscard]] HWY_INLINE Vector<Byte> in_order(Vector<Byte> packed) const {
    return kBlocks == 1 ? packed : order_(packed);
  }

  LaneOrder order_;
};

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
