// The least, the greatest and the median of runs.
#include <limits>
#include <utility>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/median_network.hpp"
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

/// All the values stay in registers.
template <int kTerms, class T>
void median_by_network(Terms<T> terms, T* out, Index count) {
  static constexpr SortingNetwork<kTerms> kNetwork;
  for_each_vector<T>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    Vector<T> values[kTerms];
    HWY_UNROLL(25)
    for (int k = 0; k < kTerms; ++k) values[k] = in_register(load<T>(terms[k] + i));
    HWY_UNROLL(200)
    for (int step = 0; step < kNetwork.size; ++step) {
      const auto [low, high] = kNetwork.exchanges[step];
      const auto lesser = hn::Min(values[low], values[high]);
      values[high] = hn::Max(values[low], values[high]);
      values[low] = lesser;
    }
    look_ahead(terms.back() + i);
    look_ahead(out + i);
    store(values[kTerms / 2], out + i);
  });
}

/// With each three sorted, only the greatest of their least, the middle of their middles and the
/// least of their greatest can be the median. That takes fewer comparisons than the network.
template <class T>
void median_of_nine(Terms<T> terms, T* out, Index count) {
  std::array<const T*, 9> runs{};
  std::ranges::copy(terms, runs.begin());
  const auto sorted = [](Vector<T> a, Vector<T> b, Vector<T> c) PIXFUSE_INLINE_LAMBDA {
    const auto low = hn::Min(a, b);
    const auto high = hn::Max(a, b);
    return std::array{hn::Min(low, c), hn::Max(low, hn::Min(high, c)), hn::Max(high, c)};
  };
  for_each_vector<T>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto three = [&](int k) PIXFUSE_INLINE_LAMBDA {
      return sorted(in_register(load<T>(runs[k] + i)), in_register(load<T>(runs[k + 1] + i)),
                    in_register(load<T>(runs[k + 2] + i)));
    };
    const auto a = three(0);
    const auto b = three(3);
    const auto c = three(6);
    const auto among = [&](int k) PIXFUSE_INLINE_LAMBDA { return sorted(a[k], b[k], c[k])[2 - k]; };
    look_ahead(runs.back() + i);
    look_ahead(out + i);
    store(sorted(among(0), among(1), among(2))[1], out + i);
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
  // Emulated vectors make the network slow to compile.
  if constexpr (HWY_TARGET != HWY_EMU128) {
    if (terms.size() == 25) return median_by_network<25>(terms, out, count);
  }
  median_by_bits(terms, out, count);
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
  kernels = {least<T>, greatest<T>, median<T>};
}

}  // namespace

void add_rank_vectors(Kernels& kernels) {
  add_ranks<u8>(kernels);
  add_ranks<u16>(kernels);
  add_ranks<u32>(kernels);
  kernels.get<ByteMedianKernels>() = {count_bytes, select_bytes};
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
