// The median of a small window, by a sorting network. It is a window for `Rank`.
//
// Each row is sorted once, for all the results that it belongs to. Sorting the columns then leaves
// the rows sorted, so the sample at (i, j) has at least `(i + 1) (j + 1) - 1` others below it, and
// likewise above. That rules out two corners, and the median is found among the rest. The compiler
// drops every comparison that it does not depend on.
#pragma once

#include "cuda/kernels/rank.hpp"

namespace pixfuse::cuda::device {

/// The pairs that Batcher's merge exchange compares, in order.
template <int N>
struct Network {
  constexpr Network() {
    int top = 1;
    while (2 * top < N) top *= 2;
    for (int p = top; p > 0; p /= 2) {
      add_round(p, 0, p);
      for (int q = top; q > p; q /= 2) add_round(p, p, q - p);
    }
  }

  constexpr void add_round(int bit, int wanted, int distance) {
    for (int i = 0; i + distance < N; ++i) {
      if ((i & bit) != wanted) continue;
      first[count] = i;
      second[count++] = i + distance;
    }
  }

  int count = 0;
  int first[N * N] = {};
  int second[N * N] = {};
};

template <class Lanes, class Reach>
struct Median {
  static constexpr int kWidth = Reach::kWidth;
  static constexpr int kHeight = Reach::kHeight;

  struct Row {
    u32 sorted[kWidth];
  };

  static PIXFUSE_INLINE Row across(const u32* taps) {
    Row row;
    PIXFUSE_UNROLL
    for (int i = 0; i < kWidth; ++i) row.sorted[i] = taps[i];
    sort(row.sorted);
    return row;
  }

  static PIXFUSE_INLINE u32 down(const Row* rows) {
    constexpr int kCandidates = count_placed(0);
    constexpr int kBelow = count_placed(-1);
    u32 candidates[kCandidates];
    int count = 0;
    PIXFUSE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      u32 column[kHeight];
      PIXFUSE_UNROLL
      for (int j = 0; j < kHeight; ++j) column[j] = rows[j].sorted[i];
      sort(column);
      PIXFUSE_UNROLL
      for (int j = 0; j < kHeight; ++j) {
        if (side_of(i, j) == 0) candidates[count++] = column[j];
      }
    }
    sort(candidates);
    return candidates[kRank - kBelow];
  }

 private:
  static constexpr int kRank = kWidth * kHeight / 2;

  /// -1 if the sample must lie below the median, 1 if above, and 0 if it may be the one.
  static constexpr int side_of(int i, int j) {
    if ((i + 1) * (j + 1) - 1 > kRank) return 1;
    return kWidth * kHeight - (kWidth - i) * (kHeight - j) < kRank ? -1 : 0;
  }

  static constexpr int count_placed(int side) {
    int count = 0;
    for (int k = 0; k < kWidth * kHeight; ++k)
      count += side_of(k % kWidth, k / kWidth) == side ? 1 : 0;
    return count;
  }

  template <int N>
  static PIXFUSE_INLINE void sort(u32 (&values)[N]) {
    if constexpr (N == 3) {
      const u32 all = values[0] ^ values[1] ^ values[2];
      const u32 low = Lanes::low(values[0], values[1], values[2]);
      values[2] = Lanes::high(values[0], values[1], values[2]);
      values[1] = all ^ low ^ values[2];
      values[0] = low;
    } else {
      exchange_pairs<N, 0, Network<N>().count>(values);
    }
  }

  template <int N, int First, int Count>
  static PIXFUSE_INLINE void exchange_pairs(u32* values) {
    if constexpr (Count == 1) {
      constexpr int kLow = kNetwork<N>.first[First];
      constexpr int kHigh = kNetwork<N>.second[First];
      const u32 a = values[kLow];
      const u32 b = values[kHigh];
      values[kLow] = Lanes::low(a, b, b);
      values[kHigh] = Lanes::high(a, b, b);
    } else if constexpr (Count > 1) {
      exchange_pairs<N, First, Count / 2>(values);
      exchange_pairs<N, First + Count / 2, Count - Count / 2>(values);
    }
  }

  template <int N>
  static constexpr Network<N> kNetwork{};
};

}  // namespace pixfuse::cuda::device
