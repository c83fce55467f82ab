// One axis of a window, as a banded matrix for the tensor cores.
#pragma once

#include <cstdint>
#include <span>

#include "core/numbers.hpp"
#include "cuda/kernels/arguments.hpp"

namespace pixfuse::cuda {

/// The terms of a sum that one product takes.
inline constexpr int kSliceTerms = 16;

// How kernels/separable.hpp numbers the rows and the terms of its bands.
inline int in_order(int index) { return index; }
inline int byte_of_row(int row) { return row % 8 / 2 * 4 + row / 8 * 2 + row % 2; }
inline int row_of_term(int term) { return term % 4 / 2 * 8 + term / 4 * 2 + term % 2; }

/// Gives `results` neighbouring results from a row of terms, of which `lead` come before the first
/// result. The taps lie `stride` terms apart.
struct Band {
  int before = 0;  ///< Taps on each side of the anchor.
  int after = 0;
  int stride = 1;
  int lead = 0;
  int results = 0;

  /// Along a row of interleaved samples, where loads must start on a word.
  static Band across(int before, int after, int channels, int results) {
    return {before, after, channels, round_up(before * channels, device::kWordBytes), results};
  }

  [[nodiscard]] int slices() const {
    return ceil_div(lead + results + after * stride, kSliceTerms);
  }

  /// The low byte of the weight that a term has in a result.
  [[nodiscard]] device::u32 weight(std::span<const std::int64_t> taps, int result, int term) const {
    const int distance = term - lead - result + before * stride;
    if (distance < 0 || distance % stride != 0 || distance / stride > before + after) return 0;
    return static_cast<device::u8>(taps[distance / stride]);
  }
};

}  // namespace pixfuse::cuda
