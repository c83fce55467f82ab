// The least, the greatest and the median of runs.
#include <limits>
#include <utility>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/vectors/ranks.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

template <class T>
constexpr T kHighest = std::numeric_limits<T>::max();

template <class T>
void least(Terms<T> terms, T* out, Index count) {
  accumulate<sizeof(T) < 4>(terms, kHighest<T>, out, count,
                            [&](Vector<T> so_far, std::size_t k, Index i) PIXFUSE_INLINE_LAMBDA {
                              return hn::Min(so_far, load<T>(terms[k] + i));
                            });
}

template <class T>
void greatest(Terms<T> terms, T* out, Index count) {
  accumulate<sizeof(T) < 4>(terms, 0, out, count,
                            [&](Vector<T> so_far, std::size_t k, Index i) PIXFUSE_INLINE_LAMBDA {
                              return hn::Max(so_far, load<T>(terms[k] + i));
                            });
}

/// Batcher's odd-even merge of two sorted lists, whose items are `a(i)` and `b(i)`. Each is asked
/// for once, when it is first compared, and the compiler drops what leads to no result in use.
template <class T, int kA, int kB, class A, class B>
HWY_INLINE std::array<Vector<T>, kA + kB> merged(A a, B b) {
  if constexpr (kA + kB == 1) {
    return {kA == 1 ? a(0) : b(0)};
  } else if constexpr (kA == 1 && kB == 1) {
    const Vector<T> first = in_register(a(0));
    const Vector<T> second = in_register(b(0));
    return {hn::Min(first, second), hn::Max(first, second)};
  } else {
    const auto every_other = [](auto list, int first) PIXFUSE_INLINE_LAMBDA {
      return [=](int i) PIXFUSE_INLINE_LAMBDA { return list(2 * i + first); };
    };
    const auto even = merged<T, (kA + 1) / 2, (kB + 1) / 2>(every_other(a, 0), every_other(b, 0));
    const auto odd = merged<T, kA / 2, kB / 2>(every_other(a, 1), every_other(b, 1));
    return array_of<kA + kB>([&](int rank) PIXFUSE_INLINE_LAMBDA {
      const int i = (rank + 1) / 2;
      if (i == 0) return even.front();
      if (2 * i == kA + kB) return even.size() > odd.size() ? even.back() : odd.back();
      return rank % 2 == 1 ? hn::Min(even[i], odd[i - 1]) : hn::Max(even[i], odd[i - 1]);
    });
  }
}

template <class T, int kItems, class Item>
HWY_INLINE std::array<Vector<T>, kItems> sorted(Item item) {
  if constexpr (kItems == 1) {
    return {item(0)};
  } else {
    constexpr int kHalf = kItems / 2;
    const auto a = sorted<T, kHalf>(item);
    const auto b =
        sorted<T, kItems - kHalf>([&](int i) PIXFUSE_INLINE_LAMBDA { return item(kHalf + i); });
    return merged<T, kHalf, kItems - kHalf>([&](int i) PIXFUSE_INLINE_LAMBDA { return a[i]; },
                                            [&](int i) PIXFUSE_INLINE_LAMBDA { return b[i]; });
  }
}

/// Neighbouring windows share their sorting, which halves the comparisons:
///
///     columns   a   b   c   d   e     each is sorted once, for five windows
///     pairs      a+b     c+d          each is merged once, for two
///     window        a+b+c+d     e     only the six in the middle can be the median
template <class T>
void median_of_5x5(Terms<T> terms, T* out, Index count) {
  constexpr int kSide = 5;
  constexpr Index kPart = 1024 / sizeof(T);  // its lists stay in the first cache
  constexpr Index kPitch = kPart + kCacheLine / sizeof(T);
  static_assert(kPitch >= kPart + (kSide - 1) * kMaxChannels);
  using Ranked = std::array<T, kPitch>;
  alignas(kCacheLine) std::array<Ranked, kSide> columns;
  alignas(kCacheLine) std::array<Ranked, 2 * kSide> pairs;
  const auto list_at = [](const auto& lists, Index i) PIXFUSE_INLINE_LAMBDA {
    return [&lists, i](int rank) PIXFUSE_INLINE_LAMBDA { return load<T>(&lists[rank][i]); };
  };
  const auto keep = [](const auto& list, auto& lists, Index i) PIXFUSE_INLINE_LAMBDA {
    HWY_UNROLL(10)
    for (std::size_t rank = 0; rank < list.size(); ++rank) store(list[rank], &lists[rank][i]);
  };

  const Index step = terms[1] - terms[0];
  const Index end = std::max(count, kLanes<T>);
  for (Index next = 0; next < end; next += kPart) {
    const Index first = std::min(next, end - kLanes<T>);
    const Index part = std::min(+kPart, end - first);
    std::array<const T*, kSide> rows{};
    for (int k = 0; k < kSide; ++k) rows[k] = terms[k * kSide] + first;
    for_each_vector<T>(0, part + 4 * step, [&](Index i) PIXFUSE_INLINE_LAMBDA {
      keep(sorted<T, kSide>([&](int k) PIXFUSE_INLINE_LAMBDA { return load<T>(rows[k] + i); }),
           columns, i);
    });
    for_each_vector<T>(0, part + 2 * step, [&](Index i) PIXFUSE_INLINE_LAMBDA {
      keep(merged<T, kSide, kSide>(list_at(columns, i), list_at(columns, i + step)), pairs, i);
    });
    for_each_vector<T>(0, part, [&](Index i) PIXFUSE_INLINE_LAMBDA {
      constexpr int kMiddle = kSide * kSide / 2;
      const auto four =
          merged<T, 2 * kSide, 2 * kSide>(list_at(pairs, i), list_at(pairs, i + 2 * step));
      const auto fifth = list_at(columns, i + 4 * step);
      // The 13th of all is the lowest top of any 13 that begin both lists.
      auto median = four[kMiddle];
      HWY_UNROLL(5)
      for (int k = 0; k < kSide; ++k)
        median = hn::Min(median, hn::Max(four[kMiddle - 1 - k], fifth(k)));
      look_ahead(rows.back() + i);
      look_ahead(out + first + i);
      store(median, out + first + i);
    });
  }
}

/// With each three sorted, only the greatest of their least, the middle of their middles and the
/// least of their greatest can be the median. That takes fewer comparisons than the network.
template <class T>
void median_of_nine(Terms<T> terms, T* out, Index count) {
  std::array<const T*, 9> runs{};
  std::ranges::copy(terms, runs.begin());
  for_each_vector<T>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto three = [&](int k) PIXFUSE_INLINE_LAMBDA {
      return in_order(array_of<3>(
          [&](int j) PIXFUSE_INLINE_LAMBDA { return in_register(load<T>(runs[k + j] + i)); }));
    };
    const auto a = three(0);
    const auto b = three(3);
    const auto c = three(6);
    const auto among = [&](int k) PIXFUSE_INLINE_LAMBDA {
      return in_order(std::array{a[k], b[k], c[k]})[2 - k];
    };
    look_ahead(runs.back() + i);
    look_ahead(out + i);
    store(in_order(array_of<3>(among))[1], out + i);
  });
}

/// The median is the greatest number that at most half of the terms lie below, and each bit of it
/// takes one count.
template <class T>
void median_by_bits(Terms<T> terms, T* out, Index count) {
  const auto half = splat(static_cast<T>(terms.size() / 2));
  for_each_vector<T>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    auto median = splat<T>(0);
    for (T bit = kHighest<T> / 2 + 1; bit != 0; bit /= 2) {
      const auto trial = hn::Or(median, splat(bit));
      auto below = splat<T>(0);
      for (const T* term : terms) {
        below = hn::Sub(below, hn::VecFromMask(Tag<T>(), hn::Lt(load<T>(term + i), trial)));
      }
      median = hn::IfThenElse(hn::Gt(below, half), median, trial);
    }
    store(median, out + i);
  });
}

template <class T>
void median(Terms<T> terms, T* out, Index count) {
  if (terms.size() == 9) return median_of_nine(terms, out, count);
  median_by_bits(terms, out, count);
}

/// `scalar::rank_key`
void to_rank_keys(const Byte* in, Byte* out, Index count) {
  using Bits = std::int32_t;
  const auto sign = as<Bits>(splat(scalar::kSignBit));
  const auto infinity = as<Bits>(splat(scalar::kInfinityBits));
  for_each_vector<Bits>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    look_ahead(row_of<f32>(in) + i);
    const auto bits = in_register(load<Bits>(row_of<f32>(in) + i));
    const auto is_nan = hn::VecFromMask(Tag<Bits>(), hn::Gt(hn::AndNot(sign, bits), infinity));
    const auto key = hn::Xor(bits, hn::Or(hn::ShiftRight<31>(bits), sign));
    store(as<u32>(hn::Or(key, is_nan)), row_of<u32>(out) + i);
  });
}

/// `scalar::from_rank_key`
void from_rank_keys(const Byte* in, Byte* out, Index count) {
  using Bits = std::int32_t;
  const auto sign = as<Bits>(splat(scalar::kSignBit));
  for_each_vector<Bits>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    look_ahead(row_of<f32>(out) + i);
    const auto inverted = hn::Not(load<Bits>(row_of<u32>(in) + i));
    const auto is_negative = hn::ShiftRight<31>(inverted);
    const auto bits = hn::Xor(inverted, hn::AndNot(is_negative, hn::Not(sign)));
    store(as<f32>(bits), row_of<f32>(out) + i);
  });
}

using Tier = ByteCounts::Tier;
constexpr int kParts = ByteCounts::kParts;
constexpr hn::CappedTag<u16, kParts> kTierTag;
constexpr int kTierStep = hn::MaxLanes(kTierTag);

HWY_INLINE void shift(Tier& tier, const u16* entering, const u16* leaving) {
  HWY_UNROLL(2)
  for (int i = 0; i < kParts; i += kTierStep) {
    const auto change =
        hn::Sub(hn::LoadU(kTierTag, entering + i), hn::LoadU(kTierTag, leaving + i));
    hn::StoreU(hn::Add(hn::LoadU(kTierTag, &tier[i]), change), kTierTag, &tier[i]);
  }
}

/// The part that holds the sample of this rank.
HWY_INLINE int part_of(const Tier& tier, int rank) {
  std::size_t beyond = 0;
  HWY_UNROLL(2)
  for (int i = 0; i < kParts; i += kTierStep) {
    const auto ranks = hn::Set(kTierTag, static_cast<u16>(rank));
    beyond += hn::CountTrue(kTierTag, hn::Gt(hn::LoadU(kTierTag, &tier[i]), ranks));
  }
  return kParts - static_cast<int>(beyond);
}

/// The tier that counts one sample in a part; beyond the last part, none.
HWY_INLINE const u16* one_in(int part) {
  alignas(64) static constexpr std::array<u16, 2 * kParts> kStep{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                                                 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1,
                                                                 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  return &kStep[kParts - part];
}

void count_bytes(const u8* entering, const u8* leaving, ByteCounts* counts, Index count) {
  const u16* none = one_in(kParts);
  for (Index i = 0; i < count; ++i) {
    const int in = entering[i];
    const int out = leaving != nullptr ? leaving[i] : kParts * kParts;
    shift(counts[i].coarse, one_in(in / kParts), one_in(out / kParts));
    shift(counts[i].fine[in / kParts], one_in(in % kParts), none);
    if (leaving != nullptr) shift(counts[i].fine[out / kParts], none, one_in(out % kParts));
  }
}

/// Perreault and Hébert's method: the coarse tier slides at every pixel, and a fine tier catches up
/// only when the median lands in its part.
void select_bytes(const ByteCounts* counts, std::span<const Index> columns, int width, int rank,
                  u8* out, int stride) {
  const u16* none = one_in(kParts);
  Tier coarse{};
  alignas(64) std::array<Tier, kParts> fine;
  std::array<Index, kParts> fine_is_for;
  fine_is_for.fill(-width);
  for (int i = 0; i < width; ++i) shift(coarse, counts[columns[i]].coarse.data(), none);

  for (Index x = 0;; ++x) {
    const int part = part_of(coarse, rank);
    const auto fine_at = [&](Index i)
                             PIXFUSE_INLINE_LAMBDA { return counts[columns[i]].fine[part].data(); };
    Tier& tier = fine[part];
    if (Index from = std::exchange(fine_is_for[part], x); 2 * (x - from) > width) {
      tier = {};
      for (Index i = x; i < x + width; ++i) shift(tier, fine_at(i), none);
    } else {
      for (; from < x; ++from) shift(tier, fine_at(from + width), fine_at(from));
    }
    const int before = part > 0 ? coarse[part - 1] : 0;
    out[x * stride] = static_cast<u8>(part * kParts + part_of(tier, rank - before));
    if (x + width == std::ssize(columns)) return;
    shift(coarse, counts[columns[x + width]].coarse.data(), counts[columns[x]].coarse.data());
  }
}

template <class T>
void add_ranks(RankKernels<T>& kernels) {
  kernels = {least<T>, greatest<T>, median<T>, median_by_bits<T>};
  // Emulated vectors make the merges slow to compile.
  if constexpr (HWY_TARGET != HWY_EMU128) kernels.median_of_5x5 = median_of_5x5<T>;
}

}  // namespace

void add_rank_vectors(Kernels& kernels) {
  add_ranks<u8>(kernels);
  add_ranks<u16>(kernels);
  add_ranks<u32>(kernels);
  kernels.to_rank_keys = to_rank_keys;
  kernels.from_rank_keys = from_rank_keys;
  kernels.get<ByteMedianKernels>() = {count_bytes, select_bytes};
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
