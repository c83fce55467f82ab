// The weighted sums of windows, as stages whose rows hold sums in place of samples.
#pragma once

#include <span>

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

struct Sums {
  StagePtr stage;
  std::int64_t shortfall = 0;  ///< What each lacks of the true sum.
};

/// The input of a window.
struct Summands {
  StagePtr stage;
  Window window;
  std::int64_t greatest;  ///< Of integers.
  bool sideways;
};

// Exact sums of integers, in a kind of number that must hold them.
Sums separable_sums(Summands input, const Separable& taps, Number sum, const Kernels& kernels);
Sums dense_sums(Summands input, const Dense& taps, Number sum, const Kernels& kernels);

// Sums of floats or doubles, in the order of `RealLinear`.
template <class Real>
StagePtr real_separable_sums(Summands input, std::span<const Real> row,
                             std::span<const Real> column, const Kernels& kernels);
/// Twins share their loads, but first copy every row, which so few taps do not repay.
inline constexpr std::size_t kMostTapsInPlace = 25;
StagePtr real_dense_sums(Summands input, std::span<const f32> taps, const Kernels& kernels);
/// The same, two rows of results at a time.
StagePtr real_twin_sums(Summands input, std::span<const f32> taps, const Kernels& kernels);

Summands samples_of(StagePtr input, const Operation& operation);
/// Of samples, and likewise the fill.
Summands squared(Summands samples, const Kernels& kernels);
Summands premultiplied(Summands samples, const Kernels& kernels);
Summands widened(Summands input, Number number, const Kernels& kernels);

}  // namespace pixfuse::cpu
