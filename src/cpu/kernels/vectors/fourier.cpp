// The transform goes down the columns, turns the tile, and goes down again. Forward, it leaves the
// frequencies in bit-reversed order, and backward it takes them so; nothing is ever sorted.
#include <bit>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/vectors/fourier.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

constexpr int kCount = Complexes::kCount;

struct Complex {
  Vector<f64> real;
  Vector<f64> imaginary;
};

HWY_INLINE Complex operator+(const Complex& a, const Complex& b) {
  return {hn::Add(a.real, b.real), hn::Add(a.imaginary, b.imaginary)};
}

HWY_INLINE Complex operator-(const Complex& a, const Complex& b) {
  return {hn::Sub(a.real, b.real), hn::Sub(a.imaginary, b.imaginary)};
}

HWY_INLINE Complex operator*(const Complex& a, const Complex& b) {
  return {hn::Sub(hn::Mul(a.real, b.real), hn::Mul(a.imaginary, b.imaginary)),
          hn::Add(hn::Mul(a.real, b.imaginary), hn::Mul(a.imaginary, b.real))};
}

HWY_INLINE Complex get(const Complexes& from, int i) {
  return {load<f64>(&from.real[i]), load<f64>(&from.imaginary[i])};
}

HWY_INLINE void put(const Complex& value, Complexes& to, int i) {
  store(value.real, &to.real[i]);
  store(value.imaginary, &to.imaginary[i]);
}

template <bool kForward>
HWY_INLINE void butterfly(Complex& upper, Complex& lower, std::complex<f64> twiddle) {
  const Complex turn{splat(twiddle.real()), splat(kForward ? twiddle.imag() : -twiddle.imag())};
  const Complex a = upper;
  const Complex b = kForward ? lower : lower * turn;
  upper = a + b;
  lower = kForward ? (a - b) * turn : a - b;
}

/// The levels whose rows lie `gap` and twice that apart. Together they take half the stores.
template <bool kForward>
HWY_INLINE void two_levels(Twiddles twiddles, Index gap, Complexes* panel) {
  const Index half = std::ssize(twiddles);
  const Index step = half / (2 * gap);
  for (Index first = 0; first < 2 * half; first += 4 * gap) {
    for (Index k = 0; k < gap; ++k) {
      Complexes* rows = panel + first + k;
      for (int i = 0; i < kCount; i += kLanes<f64>) {
        Complex a = get(rows[0], i);
        Complex b = get(rows[gap], i);
        Complex c = get(rows[2 * gap], i);
        Complex d = get(rows[3 * gap], i);
        const auto near = [&]() PIXFUSE_INLINE_LAMBDA {
          butterfly<kForward>(a, b, twiddles[2 * k * step]);
          butterfly<kForward>(c, d, twiddles[2 * k * step]);
        };
        if (!kForward) near();
        butterfly<kForward>(a, c, twiddles[k * step]);
        butterfly<kForward>(b, d, twiddles[(k + gap) * step]);
        if (kForward) near();
        put(a, rows[0], i);
        put(b, rows[gap], i);
        put(c, rows[2 * gap], i);
        put(d, rows[3 * gap], i);
      }
    }
  }
}

/// An odd number of levels leaves the one between neighbours, whose twiddle is 1 both ways.
HWY_INLINE bool has_odd_levels(Twiddles twiddles) {
  return std::countr_zero(twiddles.size()) % 2 == 0;
}

void last_level(Twiddles twiddles, Complexes* panel) {
  for (Complexes* rows = panel; rows < panel + 2 * twiddles.size(); rows += 2) {
    for (int i = 0; i < kCount; i += kLanes<f64>) {
      const Complex a = get(rows[0], i);
      const Complex b = get(rows[1], i);
      put(a + b, rows[0], i);
      put(a - b, rows[1], i);
    }
  }
}

void forward(Twiddles twiddles, Complexes* panel) {
  for (Index gap = std::ssize(twiddles) / 2; gap > 0; gap /= 4)
    two_levels<true>(twiddles, gap, panel);
  if (has_odd_levels(twiddles)) last_level(twiddles, panel);
}

void backward(Twiddles twiddles, Complexes* panel) {
  if (has_odd_levels(twiddles)) last_level(twiddles, panel);
  for (Index gap = has_odd_levels(twiddles) ? 2 : 1; gap < std::ssize(twiddles); gap *= 4)
    two_levels<false>(twiddles, gap, panel);
}

/// Makes a panel from the rows of a tile that start at `top`.
void turn(const Complexes* tile, Index side, Index top, Complexes* panel) {
  const hn::FixedTag<f64, 2> two;
  for (const Complexes* from = tile + top; from < tile + side * side / kCount;
       from += side, panel += kCount) {
    for (Index i = 0; i < kCount * Index{sizeof(Complexes)}; i += kCacheLine)
      fetch(from, 2 * side * Index{sizeof(Complexes)} + i);
    for (const auto part : {&Complexes::real, &Complexes::imaginary}) {
      HWY_UNROLL(16)
      for (int square = 0; square < kCount * kCount / 4; ++square) {
        const int i = square % (kCount / 2) * 2;
        const int j = square / (kCount / 2) * 2;
        const auto a = hn::Load(two, &(from[i].*part)[j]);
        const auto b = hn::Load(two, &(from[i + 1].*part)[j]);
        hn::Store(hn::InterleaveLower(two, a, b), two, &(panel[j].*part)[i]);
        hn::Store(hn::InterleaveUpper(two, a, b), two, &(panel[j + 1].*part)[i]);
      }
    }
  }
}

void transform(Twiddles twiddles, Complexes* tile, Complexes* spectrum) {
  const Index side = 2 * std::ssize(twiddles);
  for (Index p = 0; p < side / kCount; ++p) forward(twiddles, tile + p * side);
  for (Index p = 0; p < side / kCount; ++p) {
    turn(tile, side, p * kCount, spectrum + p * side);
    forward(twiddles, spectrum + p * side);
  }
}

void convolve(Twiddles twiddles, const Complexes* spectrum, Complexes* tile, Complexes* spare) {
  const Index side = 2 * std::ssize(twiddles);
  for (Index p = 0; p < side / kCount; ++p) forward(twiddles, tile + p * side);
  for (Index first = 0; first < side * side / kCount; first += side) {
    turn(tile, side, first / side * kCount, spare + first);
    forward(twiddles, spare + first);
    for (Index k = first; k < first + side; ++k) {
      for (int i = 0; i < kCount; i += kLanes<f64>)
        put(get(spare[k], i) * get(spectrum[k], i), spare[k], i);
    }
    backward(twiddles, spare + first);
  }
  for (Index p = 0; p < side / kCount; ++p) {
    turn(spare, side, p * kCount, tile + p * side);
    backward(twiddles, tile + p * side);
  }
}

}  // namespace

void add_fourier_vectors(Kernels& kernels) {
  kernels.get<FourierKernels>() = {transform, convolve};
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
