// The terms of reductions.
#include <algorithm>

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

/// What `scalar::add_terms` takes.
template <class T>
using Value = std::conditional_t<scalar::kIsReal<T>, f64, int>;

/// The terms of this many bytes fit 32 bits, which doubles the lanes.
constexpr Index kPart = 1024;
template <class T>
using PartSum = std::conditional_t<sizeof(T) == 1, int, Subtotal<T>>;

template <class T>
Subtotal<T> distance(const T* a, const T* b, Index count) {
  Subtotal<T> sum = 0;
  for (Index i = 0; i < count; ++i) sum += scalar::magnitude(static_cast<Value<T>>(a[i]) - b[i]);
  return sum;
}

template <Term kTerm, class T>
void add_terms_of(const T* const* rows, Subtotal<T>* sums, Index count) {
  for (Index first = 0; first < count; first += kPart) {
    std::array<PartSum<T>, scalar::total_count(kTerm)> part{};
    const Index end = std::min(first + kPart, count);
    for (Index i = first; i < end; ++i) {
      scalar::add_terms<kTerm>([&](int dx, int dy) -> Value<T> { return rows[dy][i + dx]; },
                               part.data());
    }
    for (std::size_t k = 0; k < part.size(); ++k) sums[k] += part[k];
  }
}

template <class T>
void add_terms(Term term, const T* const* rows, Subtotal<T>* sums, Index count) {
  switch (term) {
    case Term::sobel_energy: return add_terms_of<Term::sobel_energy>(rows, sums, count);
    case Term::laplacian: return add_terms_of<Term::laplacian>(rows, sums, count);
    case Term::modified_laplacian: return add_terms_of<Term::modified_laplacian>(rows, sums, count);
    case Term::brenner: return add_terms_of<Term::brenner>(rows, sums, count);
    case Term::vollath: return add_terms_of<Term::vollath>(rows, sums, count);
    default: return add_terms_of<Term::level>(rows, sums, count);
  }
}

/// Keeps sums for each of a number of places that any channel count divides, so that a place stays
/// with one channel and the loop needs no shuffles.
template <class T>
void add_moments(const T* in, int channels, Moments<T>* moments, Index pixels) {
  constexpr Index kPlaces = 192 / sizeof(T);
  using Key = std::conditional_t<scalar::kIsReal<T>, u32, T>;
  std::array<PartSum<T>, kPlaces> sums{};
  std::array<PartSum<T>, kPlaces> squares{};
  std::array<Key, kPlaces> greatest{};
  std::array<Key, kPlaces> least;
  least.fill(static_cast<Key>(~0U));
  const auto add = [&](const T* samples, Index count) PIXFUSE_INLINE_LAMBDA {
    for (Index i = 0; i < count; ++i) {
      const auto key = static_cast<Key>(scalar::rank_key(samples[i]));
      sums[i] += samples[i];
      squares[i] += static_cast<Square<T>>(static_cast<Square<T>>(samples[i]) * samples[i]);
      least[i] = scalar::least(least[i], key);
      greatest[i] = scalar::greatest(greatest[i], key);
    }
  };
  const Index count = pixels * channels;
  Index done = 0;
  for (; done + kPlaces <= count; done += kPlaces) add(in + done, kPlaces);
  add(in + done, count - done);
  for (int c = 0; c < channels; ++c) {
    Moments<T> all = moments[c];
    for (Index i = c; i < std::min(+kPlaces, count); i += channels) {
      all = {all.sum + sums[i], all.squares + squares[i], std::min<u32>(all.least_key, least[i]),
             std::max<u32>(all.greatest_key, greatest[i])};
    }
    moments[c] = all;
  }
}

template <class T>
i64 count_nonzero(const T* in, int channels, Index pixels) {
  int count = 0;
  with_channels<1, 3>(channels, [&](auto stride) PIXFUSE_INLINE_LAMBDA {
    for (Index i = 0; i < pixels; ++i) {
      u8 any = 0;
      for (int c = 0; c < stride; ++c) any |= in[i * stride + c] != 0;
      count += any;
    }
  });
  return count;
}

template <class T>
void add_totals(TotalKernels<T>& kernels) {
  if constexpr (sizeof(T) > 1) kernels.distance = distance<T>;
  kernels.add_terms = add_terms<T>;
  kernels.add_moments = add_moments<T>;
  kernels.count_nonzero = count_nonzero<T>;
}

}  // namespace

void add_total_loops(Kernels& kernels) {
  add_totals<u8>(kernels);
  add_totals<u16>(kernels);
  add_totals<f32>(kernels);
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
