// The taps of a row or column, in the forms that kernels take.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "cpu/kernels/window_kernels.hpp"

namespace pixfuse::cpu {

using TapSpan = std::span<const std::int64_t>;

inline std::int64_t total(TapSpan taps) {
  return std::accumulate(taps.begin(), taps.end(), std::int64_t{0});
}

inline bool all_ones(TapSpan taps) {
  return std::all_of(taps.begin(), taps.end(), [](std::int64_t tap) { return tap == 1; });
}

/// The terms of a weighted sum. Those that would weigh nothing are left out.
template <class Weight>
struct Weights {
  std::vector<Weight> values;
  std::vector<int> places;  ///< Of each term in the window, counted in pixels.
};

/// A term for each tap.
template <class Sum>
Weights<Sum> single_weights(TapSpan taps) {
  Weights<Sum> weights;
  for (int i = 0; i < std::ssize(taps); ++i) {
    if (taps[i] == 0) continue;
    weights.values.push_back(static_cast<Sum>(taps[i]));
    weights.places.push_back(i);
  }
  return weights;
}

/// A term for each two neighbouring taps, at the same places in every row of a window. Taps too
/// large for a pair are spread over several.
template <class AnyPair>
Weights<AnyPair> paired_weights(TapSpan taps) {
  constexpr std::int64_t kMost = kMostInHalf<AnyPair>;
  Weights<AnyPair> weights;
  for (int i = 0; i < std::ssize(taps); i += 2) {
    std::int64_t first = taps[i];
    std::int64_t second = i + 1 < std::ssize(taps) ? taps[i + 1] : 0;
    while (first != 0 || second != 0) {
      const std::int64_t first_share = std::clamp(first, -kMost, kMost);
      const std::int64_t second_share = std::clamp(second, -kMost, kMost);
      weights.values.push_back(pair_of<AnyPair>(first_share, second_share));
      weights.places.push_back(i);
      first -= first_share;
      second -= second_share;
    }
  }
  return weights;
}

}  // namespace pixfuse::cpu
