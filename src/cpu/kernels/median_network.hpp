// The comparisons that bring the median of a few values to their middle.
#pragma once

#include <algorithm>
#include <array>

namespace pixfuse::cpu {

/// Puts the lesser of two values at `low`, and the greater at `high`.
struct Exchange {
  int low;
  int high;
};

/// Batcher's odd-even merge sort. A kernel unrolls it and reads only the middle, so the compiler
/// drops every comparison that does not lead there.
template <int kValues>
struct SortingNetwork {
  constexpr SortingNetwork() {
    for (int sorted = 1; sorted < kValues; sorted *= 2) {
      for (int gap = sorted; gap > 0; gap /= 2) {
        for (int start = gap % sorted; start + gap < kValues; start += 2 * gap) {
          for (int i = start; i < std::min(start + gap, kValues - gap); ++i) {
            if (i / (2 * sorted) == (i + gap) / (2 * sorted)) exchanges[size++] = {i, i + gap};
          }
        }
      }
    }
  }

  std::array<Exchange, kValues * kValues / 2> exchanges{};
  int size = 0;
};

}  // namespace pixfuse::cpu
