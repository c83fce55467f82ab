// Windows that fit no tile, straight from device memory.
//
// A separable window takes two sweeps, with a `Number` for each sample between them. The first also
// makes one row more than the image has, from the fill, for the second to read outside the image.
#pragma once

#include "cuda/kernels/blend.hpp"

namespace pixfuse::cuda::device {

// A fold says what a window makes of its samples. `Tap` is `void` if it has no weights.

/// Terms and their sums along a row are `Narrow`, and finished sums are `Wide`.
template <class T, class Blend, class Wide, class Narrow>
struct Summing : Blend {
  using Sample = T;
  using Result = T;
  using Tap = Either<kIsReal<T>, float, i64>;
  using Number = decltype(Blend::template term<Narrow>(nullptr, 0));

  static PIXFUSE_INLINE Number term(const T* sample, int to_last) {
    return Blend::template term<Narrow>(sample, to_last);
  }
  template <bool IsLast>
  static PIXFUSE_INLINE auto weighed(Number term, Tap tap) {
    return weigh<Either<IsLast, Wide, Narrow>>(term, static_cast<Narrow>(tap));
  }
  template <class Sum>
  static PIXFUSE_INLINE Sum join(Sum a, Sum b) {
    return a + b;
  }
  template <class Sum>
  PIXFUSE_INLINE T result(const Block& block, int x, int y, int to_last, const T* /*own*/,
                          Sum sum) const {
    return this->finish(block, x, y, to_last, sum);
  }
};

template <class T, bool Greatest>
struct Extreme {
  using Sample = T;
  using Result = T;
  using Tap = void;
  using Number = Either<kIsReal<T>, u32, T>;

  static PIXFUSE_INLINE Number term(const T* sample, int /*to_last*/) { return rank_key(*sample); }
  static PIXFUSE_INLINE Number join(Number a, Number b) {
    return Greatest ? greatest(a, b) : least(a, b);
  }
  PIXFUSE_INLINE T result(const Block& /*block*/, int /*x*/, int /*y*/, int /*to_last*/,
                          const T* /*own*/, Number key) const {
    return from_rank_key<T>(key);
  }
};

template <class T>
struct Thresholding : Sauvola {
  using Sample = T;
  using Result = u8;
  using Tap = void;
  using Number = Pair<Either<kIsReal<T>, double, u64>>;

  static PIXFUSE_INLINE Number term(const T* sample, int /*to_last*/) {
    const decltype(Number::first) value = *sample;
    return {value, value * value};
  }
  static PIXFUSE_INLINE Number join(Number a, Number b) { return a + b; }
  PIXFUSE_INLINE u8 result(const Block& /*block*/, int /*x*/, int /*y*/, int /*to_last*/,
                           const T* own, Number sums) const {
    return passes(*own, sums.first, sums.second) ? 255 : 0;
  }
};

/// The slots of every sweep.
enum Slots { kImage, kResult, kBetween, kSpare };  // NOLINT(readability-identifier-naming)

struct Sweep : SweepData {
  /// The tables' entries. Past their ends, the last one stands for what no result depends on.
  PIXFUSE_INLINE int column_at(const Block& block, int x) const {
    return load(block.table(columns) + least(x, block.width + width - 2));
  }
  PIXFUSE_INLINE int row_at(const Block& block, int y) const {
    return load(block.table(rows) + least(y, block.height + height - 2));
  }

  /// The sample that a table's column and row stand for.
  template <class T>
  PIXFUSE_INLINE const T* sample_at(const Block& block, int column, int row, int channel) const {
    if ((column | row) < 0) return reinterpret_cast<const T*>(block.table(fill)) + channel;
    return block.stored(kImage).row<const T>(row) + column * channels + channel;
  }

  template <class Fold>
  PIXFUSE_INLINE auto term_at(const Block& block, int column, int row, int channel) const {
    using T = typename Fold::Sample;
    return Fold::term(sample_at<T>(block, column, row, channel), channels - 1 - channel);
  }

  /// The term times the tap at this index, if the fold has taps.
  template <class Fold, bool IsLast>
  PIXFUSE_INLINE auto weighed(const Block& block, typename Fold::Number term, int index) const {
    if constexpr (kSame<typename Fold::Tap, void>) {
      return term;
    } else {
      const auto* weights = reinterpret_cast<const typename Fold::Tap*>(block.table(taps));
      return Fold::template weighed<IsLast>(term, load(weights + index));
    }
  }

  template <class Fold, class Number>
  PIXFUSE_INLINE void store(const Block& block, const Fold& fold, int x, int y, int channel,
                            Number number) const {
    const auto* own = sample_at<typename Fold::Sample>(block, x, y, channel);
    block.stored(kResult).row<typename Fold::Result>(y)[x * channels + channel] =
        fold.result(block, x, y, channels - 1 - channel, own, number);
  }
};

/// One axis of a window with no weights, at a cost that does not depend on its length (van Herk's
/// method). A line is cut into pieces as long as the window, so each window is the end of one piece
/// and the start of the next. A thread takes one piece of one line, and neighbouring threads take
/// neighbouring lines. The numbers between the sweeps lie transposed, so that both store side by
/// side.
template <bool IsFirst>
struct PieceByPiece : Sweep {
  template <class Fold>
  PIXFUSE_INLINE void run(const Block& block, const Fold& fold) const {
    using Number = typename Fold::Number;
    const int line = block.left + thread_index();
    const int across = line / channels;
    const int channel = line % channels;
    if (across >= (IsFirst ? block.height + 1 : block.width)) return;

    const auto term = [&](int position) {
      if constexpr (IsFirst) {
        return term_at<Fold>(block, load(block.table(columns) + position),
                             across < block.height ? across : -1, channel);
      } else {
        const int row = load(block.table(rows) + position);
        return block.stored(kBetween).row<const Number>(across)[row * channels + channel];
      }
    };
    const auto held = [&](int position) -> Number& {
      return block.stored(IsFirst ? kBetween : kSpare).template row<Number>(position)[line];
    };
    const int length = IsFirst ? width : height;
    const int first = block.top * length;
    const int end = least(first + length, IsFirst ? block.width : block.height);

    // Long windows leave few threads, so each has a batch of loads under way at once.
    Number part{};
    Number terms[kBatch];
    for (int top = length - 1; top >= 0; top -= kBatch) {
      PIXFUSE_UNROLL
      for (int i = 0; i < kBatch; ++i) terms[i] = term(first + greatest(top - i, 0));
      PIXFUSE_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        if (i > top) break;
        part = top - i == length - 1 ? terms[i] : Fold::join(part, terms[i]);
        if (first + top - i < end) held(first + top - i) = part;
      }
    }
    for (int start = first; start < end; start += kBatch) {
      Number wholes[kBatch];
      PIXFUSE_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        const int position = least(start + i, end - 1);
        wholes[i] = held(position);
        terms[i] = term(position + length - 1);
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        const int position = start + i;
        if (position >= end) break;
        if (position > first) {
          part = position == first + 1 ? terms[i] : Fold::join(part, terms[i]);
          wholes[i] = Fold::join(wholes[i], part);
        }
        if constexpr (IsFirst) {
          held(position) = wholes[i];
        } else {
          store(block, fold, across, position, channel, wholes[i]);
        }
      }
    }
  }

 private:
  static constexpr int kBatch = 8;
};

}  // namespace pixfuse::cuda::device
