// The second half of a separable window of integers: from the sums of columns to finished sums.
#pragma once

#include <memory>

#include "cpu/kernels/kernels.hpp"
#include "cpu/region.hpp"
#include "cpu/stages/windows/taps.hpp"

namespace pixfuse::cpu {

/// Bound to a row of column sums by `start`, and then `run` gives the finished
/// sums of whatever that row holds.
class Along {
 public:
  Along() = default;
  Along(const Along&) = delete;
  Along& operator=(const Along&) = delete;
  virtual ~Along() = default;

  /// `row` starts with the first result's window, and is the `covered()` of a `PaddedRow` unless
  /// the sums have 64 bits.
  virtual void start(const Byte* row, Index pixels) = 0;
  virtual void run(Byte* out) = 0;
};

/// With column sums of the same kind.
std::unique_ptr<Along> along_in(Number sum, TapSpan taps, int channels, const Kernels& kernels);

/// From column sums of 16 bits to sums of 32, which fall short by `kPairOffset` times the taps'
/// sum.
std::unique_ptr<Along> along_in_pairs(TapSpan taps, int channels, const Kernels& kernels);

/// From column sums of 30 bits to doubles, for taps that add up to 2^16 at most.
std::unique_ptr<Along> along_by_digits(TapSpan taps, int channels, const Kernels& kernels);

/// Widens the column sums to 64 bits first.
std::unique_ptr<Along> after_cast(std::unique_ptr<Along> wide, MapKernel cast,
                                  const Window& window);

}  // namespace pixfuse::cpu
