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
// It inlines these functions unasked; forcing that would make it take three times as long.
#pragma once

#include "cuda/kernels/rank.hpp"

namespace pixfuse::cuda::device {

template <int N>
struct Sorted {
  u32 at[N];
};

/// The comparisons of Batcher's odd-even merge, for sorted values on `A` wires and the next `B`.
template <int A, int B>
struct Merging {
  constexpr Merging() { merge(0, A, A, B, 1, order); }

  int lows[4 * (A + B)] = {};
  int highs[4 * (A + B)] = {};
  int count = 0;
  int order[A + B] = {};  ///< Of the wires in the end.

 private:
  /// For so many of every `step`th wire from `a` on, and from `b` on.
  constexpr void merge(int a, int from_a, int b, int from_b, int step, int* sorted) {
    if (from_a == 0 || from_b == 0 || from_a + from_b == 2) {
      for (int i = 0; i < from_a + from_b; ++i)
        sorted[i] = i < from_a ? a + i * step : b + (i - from_a) * step;
      if (from_a == 1 && from_b == 1) add(a, b);
      return;
    }
    int evens[A + B] = {};
    int odds[A + B] = {};
    merge(a, (from_a + 1) / 2, b, (from_b + 1) / 2, 2 * step, evens);
    merge(a + step, from_a / 2, b + step, from_b / 2, 2 * step, odds);
    const int odd_count = from_a / 2 + from_b / 2;
    const int even_count = from_a + from_b - odd_count;
    sorted[0] = evens[0];
    for (int i = 0, next = 1; next < from_a + from_b; ++i) {
      if (i < odd_count) sorted[next++] = odds[i];
      if (i + 1 < even_count) sorted[next++] = evens[i + 1];
      if (i < odd_count && i + 1 < even_count) add(odds[i], evens[i + 1]);
    }
  }

  constexpr void add(int low, int high) {
    lows[count] = low;
    highs[count++] = high;
  }
};

template <int A, int B>
inline constexpr Merging<A, B> kMerging;

template <class Lanes, class Reach>
struct Median {
  using Row = Sorted<Reach::kWidth>;
  static constexpr bool kTakesAnyOrder = true;

  static Row across(const u32* taps) { return sort<Reach::kWidth>(taps); }

  static u32 down(const Row* rows, int result) {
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
  static Sorted<N> sort(const u32* values) {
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
  static Sorted<Count * Reach::kWidth> merge_rows(const Row* rows) {
    if constexpr (Count == 1) {
      return rows[0];
    } else {
      constexpr int kFirst = Count == 2 ? 1 : (Count + 1) / 4 * 2;
      return merge(merge_rows<kFirst>(rows), merge_rows<Count - kFirst>(rows + kFirst));
    }
  }

  template <int A, int B>
  static Sorted<A + B> merge(const Sorted<A>& a, const Sorted<B>& b) {
    u32 wires[A + B];
    PIXFUSE_UNROLL
    for (int i = 0; i < A + B; ++i)
      wires[i] = i < A ? a.at[least(i, A - 1)] : b.at[greatest(i - A, 0)];
    compare<A, B, 0, kMerging<A, B>.count>(wires);
    Sorted<A + B> all;
    collect<A, B, 0, A + B>(wires, all.at);
    return all;
  }

  // These two halve their range, so that each index is a constant. Loops take the compiler seconds.

  template <int A, int B, int First, int Count>
  static void compare(u32* wires) {
    if constexpr (Count == 1) {
      constexpr int kLow = kMerging<A, B>.lows[First];
      constexpr int kHigh = kMerging<A, B>.highs[First];
      const u32 first = wires[kLow];
      wires[kLow] = low(first, wires[kHigh]);
      wires[kHigh] = high(first, wires[kHigh]);
    } else {
      compare<A, B, First, Count / 2>(wires);
      compare<A, B, First + Count / 2, Count - Count / 2>(wires);
    }
  }

  template <int A, int B, int First, int Count>
  static void collect(const u32* wires, u32* sorted) {
    if constexpr (Count == 1) {
      constexpr int kWire = kMerging<A, B>.order[First];
      sorted[First] = wires[kWire];
    } else {
      collect<A, B, First, Count / 2>(wires, sorted);
      collect<A, B, First + Count / 2, Count - Count / 2>(wires, sorted);
    }
  }

  /// The median is the greatest of the lowest `kRank + 1` samples. Any other way to take that many
  /// from the low ends of the two lists has a greatest that is no less.
  template <int N>
  static u32 select(const Sorted<N>& core, const Row& row) {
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

  static u32 low(u32 a, u32 b) { return Lanes::low(a, b, b); }
  static u32 high(u32 a, u32 b) { return Lanes::high(a, b, b); }
};

}  // namespace pixfuse::cuda::device
