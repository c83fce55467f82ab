// Circular convolution of square tiles, by the fast Fourier transform.
#pragma once

#include <array>
#include <complex>
#include <span>

#include "cpu/kernels/numbers.hpp"

namespace pixfuse::cpu {

/// Neighbours in a row of a tile. A tile is stored in panels this wide, each from top to bottom, so
/// that a transform down the columns works on whole vectors and stays in the first cache.
struct alignas(kCacheLine) Complexes {
  static constexpr int kCount = 8;
  std::array<f64, kCount> real;
  std::array<f64, kCount> imaginary;
};

/// `exp(-2 pi i k / side)`, for `k` below half the side, which is a power of two.
using Twiddles = std::span<const std::complex<f64>>;

struct FourierKernels {
  /// Spoils `tile`. The frequencies come in an order that only `convolve` knows.
  void (*transform)(Twiddles twiddles, Complexes* tile, Complexes* spectrum);
  /// In place, and times the tile's area.
  void (*convolve)(Twiddles twiddles, const Complexes* spectrum, Complexes* tile, Complexes* spare);
};

}  // namespace pixfuse::cpu
