// Sinks that sum a term over the block's `Width` pixels by `Rows`. A warp walks down a strip 32
// pixels wide.
#pragma once

#include "cuda/kernels/totals.hpp"

namespace pixfuse::cuda::device {

template <class T>
using SumOf = Either<kIsReal<T>, double, i64>;

// The sums of one thread. `each(visit)` calls `visit(index, sum)` for each total of a cell.

template <class Pixel, Term Kind>
struct Neighbourhood {
  using T = typename Pixel::Sample;

  template <class From>
  PIXFUSE_INLINE void add(From samples, int row, bool has_right, bool has_below) {
    const auto at = [&](int dx, int dy) -> Either<kIsReal<T>, double, int> {
      return samples.template at<T>(dx * Pixel::kBytes, row + dy);
    };

    if constexpr (Kind == Term::neighbour_differences) {
      sums[0] += (has_right ? magnitude(at(1, 0) - at(0, 0)) : 0) +
                 (has_below ? magnitude(at(0, 1) - at(0, 0)) : 0);
    } else {
      add_terms<Kind>(at, sums);
    }
  }

  template <class Visit>
  PIXFUSE_INLINE void each(Visit visit) {
    PIXFUSE_UNROLL
    for (int i = 0; i < total_count(Kind); ++i) visit(i, sums[i]);
  }

  static constexpr int kTotals = total_count(Kind);
  SumOf<T> sums[kTotals];
};

/// For whole numbers, `Sx² + Sy²` is twice the squares of the two diagonal slopes, `(Sx ± Sy) / 2`.
/// Those have no weights, and more of their parts serve the rows below.
template <class T>
struct WholeSobelEnergy {
  template <class From>
  PIXFUSE_INLINE void add(From samples, int row, bool /*has_right*/, bool /*has_below*/) {
    const auto at = [&](int dx, int dy) -> u32 {
      return samples.template at<T>(dx * static_cast<int>(sizeof(T)), row + dy);
    };
    const auto pair = [&](int dx, int dy) { return opaque(at(0, dy) + at(dx, dy)); };
    const u32 across = opaque(at(1, 0) - at(-1, 0));
    const int falling = across + pair(1, 1) - pair(-1, -1);
    const int rising = across + pair(1, -1) - pair(-1, 1);
    half += static_cast<Half>(falling) * falling;
    half += static_cast<Half>(rising) * rising;
  }

  template <class Visit>
  PIXFUSE_INLINE void each(Visit visit) {
    visit(0, 2 * i64{half});
  }

  /// A word holds the terms of 1,800 `u8` pixels, and no thread has over 1,024.
  using Half = Either<sizeof(T) == 1, int, i64>;
  static constexpr int kTotals = 1;
  Half half;
};

/// See `Reduce::skips_hidden`.
template <class Pixel, class From>
PIXFUSE_INLINE bool is_hidden(From samples, int row) {
  using T = typename Pixel::Sample;
  return hides(samples.template at<T>(Pixel::kBytes - sizeof(T), row));
}

template <class Pixel, bool SkipsHidden>
struct Moments {
  using T = typename Pixel::Sample;

  template <class From>
  PIXFUSE_INLINE void add(From samples, int row, bool /*has_right*/, bool /*has_below*/) {
    if (SkipsHidden && is_hidden<Pixel>(samples, row)) return;
    PIXFUSE_UNROLL
    for (int c = 0; c < Pixel::kChannels; ++c) {
      const bool only_counts = SkipsHidden && c == Pixel::kChannels - 1;
      const T sample = only_counts ? T{1} : samples.template at<T>(c * sizeof(T), row);
      sums[c] += sample;
      squares[c] += static_cast<SumOf<T>>(sample) * sample;
      lowest[c] = lowest[c] + Peak{~rank_key(sample)};
      highest[c] = highest[c] + Peak{rank_key(sample)};
    }
  }

  template <class Visit>
  PIXFUSE_INLINE void each(Visit visit) {
    PIXFUSE_UNROLL
    for (int c = 0; c < Pixel::kChannels; ++c) {
      visit(kMomentCount * c, sums[c]);
      visit(kMomentCount * c + 1, squares[c]);
      visit(kMomentCount * c + 2, lowest[c]);
      visit(kMomentCount * c + 3, highest[c]);
    }
  }

  static constexpr int kTotals = kMomentCount * Pixel::kChannels;
  SumOf<T> sums[Pixel::kChannels];
  SumOf<T> squares[Pixel::kChannels];
  Peak lowest[Pixel::kChannels];
  Peak highest[Pixel::kChannels];
};

template <class Pixel, bool SkipsHidden>
struct FiniteExtremes {
  template <class From>
  PIXFUSE_INLINE void add(From samples, int row, bool /*has_right*/, bool /*has_below*/) {
    if (SkipsHidden && is_hidden<Pixel>(samples, row)) return;
    PIXFUSE_UNROLL
    for (int c = 0; c < Pixel::kChannels; ++c) {
      const f32 sample = samples.template at<f32>(c * sizeof(f32), row);
      if (!is_finite(sample)) continue;
      lowest[c] = greatest(lowest[c], ~rank_key(sample));
      highest[c] = greatest(highest[c], rank_key(sample));
    }
  }

  template <class Visit>
  PIXFUSE_INLINE void each(Visit visit) {
    PIXFUSE_UNROLL
    for (int c = 0; c < Pixel::kChannels; ++c) {
      visit(kExtremeCount * c, Peak{lowest[c]});
      visit(kExtremeCount * c + 1, Peak{highest[c]});
    }
  }

  static constexpr int kTotals = kExtremeCount * Pixel::kChannels;
  u32 lowest[Pixel::kChannels];
  u32 highest[Pixel::kChannels];
};

template <class Pixel>
struct Nonzero {
  using T = typename Pixel::Sample;

  template <class From>
  PIXFUSE_INLINE void add(From samples, int row, bool /*has_right*/, bool /*has_below*/) {
    bool any = false;
    PIXFUSE_UNROLL
    for (int c = 0; c < Pixel::kChannels; ++c)
      any |= samples.template at<T>(c * sizeof(T), row) != 0;
    count += any ? 1 : 0;
  }

  template <class Visit>
  PIXFUSE_INLINE void each(Visit visit) {
    visit(0, count);
  }

  static constexpr int kTotals = 1;
  i64 count;
};

/// Over the whole frame.
template <class Strips, int Slot, class Pixel, int Width, int Rows, class Sums>
struct Reduce {
  template <class In, class Scratch>
  PIXFUSE_INLINE void run(const Block& block, In in, Scratch scratch) const {
    Sums sums{};
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index() / kLanes; strip < Strips::kCount; strip += kWarps) {
      const int x = Pixel::pixel_at(Strips::x(strip)) + thread_index() % kLanes;
      const int top = Strips::y(strip);
      const int rows = x < least(Width, block.right()) ? least(Rows, block.bottom()) - top : 0;
      const auto samples = in.from(x * Pixel::kBytes, top);
      const auto add_row = [&](int row) {
        sums.add(samples, row, x + 1 < block.right(), top + row + 1 < block.bottom());
      };
      if (rows >= Strips::kRows) {
        PIXFUSE_UNROLL
        for (int row = 0; row < Strips::kRows; ++row) add_row(row);
      } else {
        PIXFUSE_KEEP_LOOP
        for (int row = 0; row < rows; ++row) add_row(row);
      }
    }
    sums.each([&](int i, auto sum) {
      add_over_block(block.stored(Slot).row<Total>(0) + i, over_warp(sum),
                     scratch.template as<u64>() + i * kWarps);
    });
  }
};

/// Over each cell of a grid.
template <class Strips, int Slot, class Pixel, int Width, int Rows, class Sums>
struct ReduceCells : GridData {
  template <class In, class Scratch>
  PIXFUSE_INLINE void run(const Block& block, In in, Scratch /*scratch*/) const {
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index() / kLanes; strip < Strips::kCount; strip += kWarps) {
      const int first_x = Pixel::pixel_at(Strips::x(strip));
      const int x = first_x + thread_index() % kLanes;
      const auto column_at = [&](int at) {
        return cell_of(least(block.left + at, block.width - 1), columns, block.width);
      };
      const bool shared = column_at(first_x) == column_at(first_x + kLanes - 1);
      const bool counts = x < least(Width, block.right());
      const int end = least(Strips::y(strip) + Strips::kRows, least(Rows, block.bottom()));

      for (int y = Strips::y(strip); y < end;) {
        const i64 row = cell_of(block.top + y, rows, block.height);
        const int cell_end = least<i64>(end, cell_start(row + 1, rows, block.height) - block.top);
        Sums sums{};
        PIXFUSE_KEEP_LOOP
        for (; y < cell_end; ++y) {
          if (!counts) continue;
          sums.add(in.from(x * Pixel::kBytes, y), 0, x + 1 < block.right(), y + 1 < block.bottom());
        }
        Total* cell =
            block.stored(Slot).row<Total>(0) + (row * columns + column_at(x)) * Sums::kTotals;
        sums.each([&](int i, auto sum) {
          if (shared) sum = over_warp(sum);
          if (!shared || x == first_x) add_to(cell + i, sum);
        });
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
