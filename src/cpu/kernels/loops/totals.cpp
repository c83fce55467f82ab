// The terms of reductions.
#include <algorithm>
#include <numeric>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/loops/totals.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/loops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

using scalar::Term;

/// The terms of this many bytes fit 32 bits, which doubles the lanes.
constexpr Index kPart = 1024;
template <class T>
using PartSum = std::conditional_t<sizeof(T) == 1, int, Subtotal<T>>;

/// Calls `add(i, sums)` for each pixel. The compiler may not reorder a sum of doubles, so those go
/// to a sum for each of several places, which it can make the lanes of a vector.
template <class T, int kSums, class Add>
HWY_INLINE void add_up(Subtotal<T>* sums, Index count, Add add) {
  if constexpr (scalar::kIsReal<T>) {
    constexpr Index kPlaces = 64;
    std::array<std::array<f64, kPlaces>, kSums> places{};
    for (Index first = 0; first < count; first += kPlaces) {
      for (Index i = 0, end = std::min(+kPlaces, count - first); i < end; ++i) {
        std::array<f64, kSums> terms{};
        add(first + i, terms.data());
        for (int k = 0; k < kSums; ++k) places[k][i] += terms[k];
      }
    }
    for (int k = 0; k < kSums; ++k)
      sums[k] = std::accumulate(places[k].begin(), places[k].end(), sums[k]);
  } else {
    for (Index first = 0; first < count; first += kPart) {
      std::array<PartSum<T>, kSums> part{};
      for (Index i = first, end = std::min(first + kPart, count); i < end; ++i) add(i, part.data());
      for (int k = 0; k < kSums; ++k) sums[k] += part[k];
    }
  }
}

template <class T>
Subtotal<T> distance(const T* a, const T* b, Index count) {
  Subtotal<T> total = 0;
  add_up<T, 1>(&total, count, [=](Index i, auto* sum) PIXFUSE_INLINE_LAMBDA {
    *sum += scalar::magnitude(static_cast<typename Neighbours<T>::Value>(a[i]) - b[i]);
  });
  return total;
}

template <Term kTerm, class T>
HWY_FLATTEN void add_terms_of(const Neighbours<T>& first, Subtotal<T>* totals, Index count) {
  add_up<T, scalar::total_count(kTerm)>(
      totals, count, [first](Index i, auto* sums) PIXFUSE_INLINE_LAMBDA {
        scalar::add_terms<kTerm>(Neighbours<T>{first.rows, first.x + i}, sums);
      });
}

template <class T>
void add_terms(Term term, const Neighbours<T>& first, Subtotal<T>* sums, Index count) {
  switch (term) {
    case Term::sobel_energy: return add_terms_of<Term::sobel_energy>(first, sums, count);
    case Term::laplacian: return add_terms_of<Term::laplacian>(first, sums, count);
    case Term::modified_laplacian:
      return add_terms_of<Term::modified_laplacian>(first, sums, count);
    case Term::brenner: return add_terms_of<Term::brenner>(first, sums, count);
    case Term::vollath: return add_terms_of<Term::vollath>(first, sums, count);
    default: return add_terms_of<Term::level>(first, sums, count);
  }
}

template <class T>
using Key = std::conditional_t<scalar::kIsReal<T>, u32, T>;

Moments<u16> gray_moments(const u16* in, Index count) {
  u32 sum = 0;  // holds `kMostTerms` samples
  u64 squares = 0;
  u16 least = scalar::kMax<u16>;
  u16 greatest = 0;
  for (Index i = 0; i < count; ++i) {
    sum += in[i];
    squares += u32{in[i]} * in[i];
    least = scalar::least(least, in[i]);
    greatest = scalar::greatest(greatest, in[i]);
  }
  return {sum, static_cast<i64>(squares), least, greatest};
}

/// Keeps sums for each of a number of places that any channel count divides, so that a place stays
/// with one channel and the loops need no shuffles.
template <class T, Term kTerm>
void find_moments(const T* in, int channels, Moments<T>* moments, Index pixels) {
  constexpr Index kPlaces = 192;
  alignas(64) std::array<PartSum<T>, kPlaces> sums{};
  alignas(64) std::array<PartSum<T>, kPlaces> squares{};
  alignas(64) std::array<Key<T>, kPlaces> greatest{};
  alignas(64) std::array<Key<T>, kPlaces> least;
  least.fill(static_cast<Key<T>>(~0U));
  const Index count = pixels * channels;
  for (Index first = 0; first < count; first += kPlaces) {
    const Index end = std::min(+kPlaces, count - first);
    alignas(64) std::array<Key<T>, kPlaces> keys;
    fill(keys.data(), end,
         [&](Index i) PIXFUSE_INLINE_LAMBDA { return scalar::rank_key(in[first + i]); });
    for (Index i = 0; i < end; ++i) {
      const T sample = in[first + i];
      const Key<T> key = keys[i];
      if constexpr (kTerm == Term::moments) {
        sums[i] += sample;
        squares[i] += static_cast<Square<T>>(static_cast<Square<T>>(sample) * sample);
        least[i] = scalar::least(least[i], key);
        greatest[i] = scalar::greatest(greatest[i], key);
      } else {
        const u32 left_out = scalar::is_finite(sample) ? 0 : ~0U;
        least[i] = scalar::least(least[i], key | left_out);
        greatest[i] = scalar::greatest(greatest[i], key & ~left_out);
      }
    }
  }
  for (int c = 0; c < channels; ++c) {
    Moments<T> all;
    for (Index i = c; i < std::min(+kPlaces, count); i += channels) {
      all = {all.sum + sums[i], all.squares + squares[i], std::min<u32>(all.least_key, least[i]),
             std::max<u32>(all.greatest_key, greatest[i])};
    }
    moments[c] = all;
  }
}

void find_bins(const f32* in, const BinningRuns& binnings, u32* bins, Index count) {
  fill(bins, count, [in, binnings](Index i) PIXFUSE_INLINE_LAMBDA {
    const scalar::Binning binning{binnings.low[i], binnings.high[i], binnings.scale[i]};
    return binning.holds(in[i]) ? static_cast<u32>(binning.bin_of(in[i])) : kNoBin;
  });
}

template <class T>
i64 count_nonzero(const T* in, int channels, Index pixels) {
  int count = 0;
  with_channels<1, 3>(channels, [&](auto stride) PIXFUSE_INLINE_LAMBDA {
    const auto is_set = [&](Index i) PIXFUSE_INLINE_LAMBDA {
      u8 any = 0;
      for (int c = 0; c < stride; ++c) any |= in[i * stride + c] != 0;
      return any;
    };
    // A count for each place of a vector needs only a byte, which gives four times the lanes.
    Index i = 0;
    while (i + kLeastRun <= pixels) {
      std::array<u8, kLeastRun> places{};
      for (int times = 0; times < 255 && i + kLeastRun <= pixels; ++times, i += kLeastRun) {
        fetch(in + i * stride, kLookAhead);
        for (Index k = 0; k < kLeastRun; ++k) places[k] += is_set(i + k);
      }
      count = std::accumulate(places.begin(), places.end(), count);
    }
    for (; i < pixels; ++i) count += is_set(i);
  });
  return count;
}

template <class T>
void add_totals(TotalKernels<T>& kernels) {
  if constexpr (sizeof(T) > 1) kernels.distance = distance<T>;
  kernels.add_terms = add_terms<T>;
  kernels.find_moments = find_moments<T, Term::moments>;
  kernels.count_nonzero = count_nonzero<T>;
}

}  // namespace

void add_total_loops(Kernels& kernels) {
  add_totals<u8>(kernels);
  add_totals<u16>(kernels);
  add_totals<f32>(kernels);
  kernels.get<TotalKernels<u16>>().gray_moments = gray_moments;
  kernels.get<TotalKernels<f32>>().find_finite_extremes = find_moments<f32, Term::finite_extremes>;
  kernels.get<TotalKernels<f32>>().find_bins = find_bins;
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
