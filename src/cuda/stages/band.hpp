// One axis of a window, as a banded matrix for the tensor cores.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "core/numbers.hpp"
#include "cuda/kernels/arguments.hpp"

namespace pixfuse::cuda {

/// The terms of a sum that one product takes.
inline constexpr int kSliceTerms = 16;

// How kernels/separable.hpp numbers the rows and the terms of its bands.
inline int in_order(int index) { return index; }
inline int byte_of_row(int row) { return row % 8 / 2 * 4 + row / 8 * 2 + row % 2; }
inline int row_of_term(int term) { return term % 4 / 2 * 8 + term / 4 * 2 + term % 2; }

inline std::int64_t total_of(std::span<const std::int64_t> taps) {
  return std::accumulate(taps.begin(), taps.end(), std::int64_t{0});
}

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

  /// Operand A of each slice and lane. The functions renumber its rows and its terms.
  [[nodiscard]] std::vector<device::Words<2>> operands(std::span<const std::int64_t> taps,
                                                       int (*result_of)(int),
                                                       int (*term_of)(int)) const {
    std::vector<device::Words<2>> words;
    for (int slice = 0; slice < slices(); ++slice) {
      for (int lane = 0; lane < device::kLanes; ++lane) {
        device::Words<2>& operand = words.emplace_back();
        for (int half = 0; half < 2; ++half) {
          for (int i = 0; i < 4; ++i) {
            const int term = slice * kSliceTerms + term_of(lane % 4 * 4 + i);
            operand.word[half] |= weight(taps, result_of(lane / 4 + 8 * half), term) << 8 * i;
          }
        }
      }
    }
    return words;
  }
};

}  // namespace pixfuse::cuda
