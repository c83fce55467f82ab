// The median of a small window, by merging sorted rows. It is a window for `Rank`.
//
// Each row is sorted once. Two results, one above the other, have all rows in common but one each:
//
//     row 0  ─────────────────────┐
//     row 1  ─┬─ merged ─┐        ├── the upper result
//     row 2  ─┘          ├─ core ─┤
//     row 3  ─┬─ merged ─┘        ├── the lower result
//     row 4  ─┘                   │
//     row 5  ─────────────────────┘
//
// The code says this for each result by itself. The compiler then computes the core once for both,
// and each pair of rows once for all cores, and drops every comparison that no median depends on.
#pragma once

#include "cuda/kernels/rank.hpp"

namespace pixfuse::cuda::device {

template <int N>
struct Sorted {
  u32 at[N];
};

template <class Lanes, class Reach>
struct Median {
  using Row = Sorted<Reach::kWidth>;
  static constexpr bool kTakesAnyOrder = true;

  static PIXFUSE_INLINE Row across(const u32* taps) { return sort<Reach::kWidth>(taps); }

  static PIXFUSE_INLINE u32 down(const Row* rows, int result) {
    constexpr int kCore = Reach::kHeight - 1;
    if constexpr (kCore == 0) {
      return rows[0].at[kRank];
    } else {
      const bool is_upper = result % 2 == 0;
      return select(merge_rows<kCore>(rows + is_upper), rows[is_upper ? 0 : kCore]);
    }
  }

 private:
  static constexpr int kRank = Reach::kWidth * Reach::kHeight / 2;

  template <int N>
  static PIXFUSE_INLINE Sorted<N> sort(const u32* values) {
    if constexpr (N == 1) {
      return {{values[0]}};
    } else if constexpr (N == 3) {
      const u32 low = Lanes::low(values[0], values[1], values[2]);
      const u32 high = Lanes::high(values[0], values[1], values[2]);
      return {{low, values[0] ^ values[1] ^ values[2] ^ low ^ high, high}};
    } else {
      return merge(sort<N / 2>(values), sort<N - N / 2>(values + N / 2));
    }
  }

  /// An even number of rows is cut into even numbers, so that all cores have the same pairs.
  template <int Count>
  static PIXFUSE_INLINE Sorted<Count * Reach::kWidth> merge_rows(const Row* rows) {
    if constexpr (Count == 1) {
      return rows[0];
    } else {
      constexpr int kFirst = Count == 2 ? 1 : (Count + 1) / 4 * 2;
      return merge(merge_rows<kFirst>(rows), merge_rows<Count - kFirst>(rows + kFirst));
    }
  }

  /// Batcher's odd-even merge.
  template <int A, int B>
  static PIXFUSE_INLINE Sorted<A + B> merge(const Sorted<A>& a, const Sorted<B>& b) {
    if constexpr (A == 1 && B == 1) {
      return {{low(a.at[0], b.at[0]), high(a.at[0], b.at[0])}};
    } else {
      const auto evens = merge(every_other<0>(a), every_other<0>(b));
      const auto odds = merge_odds(a, b);
      constexpr int kEvens = (A + 1) / 2 + (B + 1) / 2;
      constexpr int kOdds = A + B - kEvens;
      constexpr int kPairs = least(kOdds, kEvens - 1);
      Sorted<A + B> all;
      all.at[0] = evens.at[0];
      all.at[A + B - 1] = kPairs < kOdds ? odds.at[kOdds - 1] : evens.at[kEvens - 1];
      PIXFUSE_UNROLL
      for (int i = 0; i < kPairs; ++i) {
        all.at[2 * i + 1] = low(odds.at[i], evens.at[i + 1]);
        all.at[2 * i + 2] = high(odds.at[i], evens.at[i + 1]);
      }
      return all;
    }
  }

  template <int A, int B>
  static PIXFUSE_INLINE Sorted<A / 2 + B / 2> merge_odds(const Sorted<A>& a, const Sorted<B>& b) {
    if constexpr (A == 1) {
      return every_other<1>(b);
    } else if constexpr (B == 1) {
      return every_other<1>(a);
    } else {
      return merge(every_other<1>(a), every_other<1>(b));
    }
  }

  template <int First, int N>
  static PIXFUSE_INLINE Sorted<(N + 1 - First) / 2> every_other(const Sorted<N>& all) {
    Sorted<(N + 1 - First) / 2> some;
    PIXFUSE_UNROLL
    for (int i = First; i < N; i += 2) some.at[i / 2] = all.at[i];
    return some;
  }

  /// The median is the greatest of the lowest `kRank + 1` samples. Any other way to take that many
  /// from the low ends of the two lists has a greatest that is no less.
  template <int N>
  static PIXFUSE_INLINE u32 select(const Sorted<N>& core, const Row& row) {
    constexpr int kFewest = greatest(kRank + 1 - N, 0);
    constexpr int kMost = least(kRank + 1, Reach::kWidth);
    const auto greatest_with = [&](int from_row) {
      if (from_row == 0) return core.at[least(kRank, N - 1)];
      if (from_row > kRank) return row.at[from_row - 1];
      return high(core.at[kRank - from_row], row.at[from_row - 1]);
    };
    u32 median = greatest_with(kFewest);
    PIXFUSE_UNROLL
    for (int i = kFewest + 1; i <= kMost; i += 2)
      median = Lanes::low(median, greatest_with(i), greatest_with(least(i + 1, kMost)));
    return median;
  }

  static PIXFUSE_INLINE u32 low(u32 a, u32 b) { return Lanes::low(a, b, b); }
  static PIXFUSE_INLINE u32 high(u32 a, u32 b) { return Lanes::high(a, b, b); }
};

}  // namespace pixfuse::cuda::device
