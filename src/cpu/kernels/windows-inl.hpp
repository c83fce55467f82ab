// Kernels that combine several runs, which is all that a window does. Included once for each
// instruction set.
#include "cpu/kernels/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {

/// Starts each vector of `out` as `neutral`, and takes it through `step(so_far, k, i)` for every
/// term k. Four vectors go together, to share each term's address and weight and to hide latency.
template <class Term, class T, class Step>
HWY_INLINE void accumulate(Terms<Term> terms, std::type_identity_t<T> neutral, T* out, Index count,
                           Step step) {
  constexpr Index kStep = kLanes<T>;
  Index first = 0;
  for (; first + 4 * kStep <= count; first += 4 * kStep) {
    // Only rows of bytes can lie in an image, and of those only the last is new.
    if constexpr (sizeof(Term) == 1) {
      for (Index i = 0; i < 4 * kStep; i += kCacheLine) look_ahead(terms.back() + first + i);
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

inline void least(Terms<Byte> terms, Byte* out, Index count) {
  accumulate(terms, 255, out, count,
             [&](Vector<Byte> so_far, std::size_t k, Index i)
                 PIXFUSE_INLINE_LAMBDA { return hn::Min(so_far, load<Byte>(terms[k] + i)); });
}

inline void greatest(Terms<Byte> terms, Byte* out, Index count) {
  accumulate(terms, 0, out, count,
             [&](Vector<Byte> so_far, std::size_t k, Index i)
                 PIXFUSE_INLINE_LAMBDA { return hn::Max(so_far, load<Byte>(terms[k] + i)); });
}

template <class T, class Sum>
void add(Terms<T> terms, Sum* out, Index count) {
  accumulate(terms, 0, out, count,
             [&](Vector<Sum> so_far, std::size_t k, Index i)
                 PIXFUSE_INLINE_LAMBDA { return hn::Add(so_far, load<Sum>(terms[k] + i)); });
}

template <class T, class Sum>
void weigh(Terms<T> terms, const Sum* weights, Sum* out, Index count) {
  accumulate(terms, 0, out, count,
             [&](Vector<Sum> so_far, std::size_t k, Index i) PIXFUSE_INLINE_LAMBDA {
               return hn::Add(so_far, hn::Mul(load<Sum>(terms[k] + i), splat(weights[k])));
             });
}

inline void weigh_pairs(Terms<Pair> terms, const Pair* weights, std::uint32_t* out, Index count) {
  using Sum = std::uint32_t;
  accumulate(terms, 0, out, count,
             [&](Vector<Sum> so_far, std::size_t k, Index i) PIXFUSE_INLINE_LAMBDA {
               const auto samples = as<std::int16_t>(load<Pair>(terms[k] + i));
               const auto taps = as<std::int16_t>(splat(weights[k]));
               return hn::Add(so_far, as<Sum>(multiply_pairs(samples, taps)));
             });
}

inline void weigh_byte_pairs(Terms<BytePair> terms, const BytePair* weights, std::uint16_t start,
                             std::uint16_t* out, Index count) {
  accumulate(terms, start, out, count,
             [&](Vector<std::uint16_t> so_far, std::size_t k, Index i) PIXFUSE_INLINE_LAMBDA {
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

template <class Sum>
void slide(const Byte* entering, const Byte* leaving, Sum* sums, Index count) {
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

inline void divide(const std::uint16_t* sums, const Division<std::uint16_t>& division, Byte* out,
                   Index count) {
  const auto factor = splat(division.factor);
  const int shift = division.shift;
  const auto deficit = splat(division.deficit);
  const auto most = splat<std::uint16_t>(255);  // narrowing would take the top bit for a sign
  store_quotients(sums, division.bias, out, count,
                  [&](Vector<std::uint16_t> x) PIXFUSE_INLINE_LAMBDA {
                    const auto high = hn::MulHigh(hn::SaturatedSub(x, deficit), factor);
                    return hn::Min(hn::ShiftRightSame(high, shift), most);
                  });
}

inline void divide(const std::uint32_t* sums, const Division<std::uint32_t>& division, Byte* out,
                   Index count) {
  using Sum = std::uint32_t;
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

template <class Sum>
SumKernels<Sum> sum_kernels() {
  return {add<Sum, Sum>, weigh<Sum, Sum>, weigh<Byte, Sum>, slide<Sum>, divide};
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
