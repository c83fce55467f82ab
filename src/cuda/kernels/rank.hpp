// One sample of each window, by its rank. A thread walks down a strip one word wide.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// Compares all the samples of a word at once.
///
/// The GPU compares 16-bit halves, not bytes. But the winner of two halves has the winning high
/// byte, whatever their low bytes are. So a word serves as it is for its bytes 1 and 3, and the
/// word that starts one byte earlier serves for bytes 0 and 2. Those are the two phases of `u8`.
template <class T>
struct Lanes {
  static constexpr int kPhases = sizeof(T) == 1 ? 2 : 1;

  static PIXFUSE_INLINE u32 enter(u32 word) { return kIsReal<T> ? rank_key(float_of(word)) : word; }
  static PIXFUSE_INLINE u32 leave(u32 key) {
    return kIsReal<T> ? bits_of(from_rank_key<f32>(key)) : key;
  }
  static PIXFUSE_INLINE u32 low(u32 a, u32 b, u32 c) {
    return kIsReal<T> ? least(least(a, b), c) : least_halves(a, b, c);
  }
  static PIXFUSE_INLINE u32 high(u32 a, u32 b, u32 c) {
    return kIsReal<T> ? greatest(greatest(a, b), c) : greatest_halves(a, b, c);
  }
};

/// These hold for 0, 255 and any one value between, so a border's fill may be anything.
struct MaskLanes {
  static constexpr int kPhases = 1;

  static PIXFUSE_INLINE u32 enter(u32 word) { return word; }
  static PIXFUSE_INLINE u32 leave(u32 word) { return word; }
  static PIXFUSE_INLINE u32 low(u32 a, u32 b, u32 c) { return a & b & c; }
  static PIXFUSE_INLINE u32 high(u32 a, u32 b, u32 c) { return a | b | c; }
};

/// The word at a byte offset of -1 or more. In phases, its lowest byte may be any. So an odd
/// offset takes a multiplication instead of a shift, which leaves the unit that compares alone.
template <class Lanes>
PIXFUSE_INLINE u32 word_at(const u32* words, int offset) {
  const int odd = Lanes::kPhases == 2 ? offset & 1 : 0;
  const int index = (offset + odd) / kWordBytes;
  const int skew = (offset + odd) % kWordBytes;
  const u32 word =
      skew == 0 ? words[index] : funnel_right(words[index], words[index + 1], 8 * skew);
  return odd != 0 ? word * 256 : word;
}

// A window makes a `Row` of each row's taps, and a result of `Reach::kHeight` of those. It is
// told which of the strip's results that is.

template <class Lanes, class Reach, bool Greatest>
struct Rectangle {
  using Row = u32;
  static constexpr bool kTakesAnyOrder = true;

  static PIXFUSE_INLINE u32 best(u32 a, u32 b, u32 c) {
    return Greatest ? Lanes::high(a, b, c) : Lanes::low(a, b, c);
  }

  static PIXFUSE_INLINE Row across(const u32* taps) {
    u32 result = taps[0];
    PIXFUSE_UNROLL
    for (int i = 1; i < Reach::kWidth; i += 2) {
      result = best(result, taps[i], taps[least(i + 1, Reach::kWidth - 1)]);
    }
    return result;
  }

  static PIXFUSE_INLINE u32 down(const Row* rows, int result) {
    constexpr int kCore = Reach::kHeight - 2;
    if constexpr (kCore < 2) {
      return best_of<Reach::kHeight>(rows);
    } else {
      // Three results have a core in common, and two rows more each.
      const int turn = result % 3;
      return best(best_of<kCore>(rows + 2 - turn), rows[turn < 2 ? 0 : kCore],
                  rows[turn == 0 ? 1 : kCore + 1]);
    }
  }

  /// By thirds, which may overlap. The compiler computes those that nearby rows share once.
  template <int Height>
  static PIXFUSE_INLINE u32 best_of(const Row* rows) {
    if constexpr (Height == 1) {
      return rows[0];
    } else {
      constexpr int kPart = divide_up(Height, 3);
      return best(best_of<kPart>(rows), best_of<kPart>(rows + (Height - kPart) / 2),
                  best_of<kPart>(rows + Height - kPart));
    }
  }
};

template <class Lanes, class Reach, bool Greatest>
struct Disk {
  static constexpr int kRadius = Reach::kLeft;
  static constexpr bool kTakesAnyOrder = false;
  using Square = Rectangle<Lanes, Reach, Greatest>;

  /// The best of the taps within each distance of the middle one.
  struct Row {
    u32 within[kRadius + 1];
  };

  static PIXFUSE_INLINE Row across(const u32* taps) {
    Row row{{taps[kRadius]}};
    PIXFUSE_UNROLL
    for (int i = 1; i <= kRadius; ++i) {
      row.within[i] = Square::best(row.within[i - 1], taps[kRadius - i], taps[kRadius + i]);
    }
    return row;
  }

  template <int Dy = kRadius>
  static PIXFUSE_INLINE u32 down(const Row* rows, int result) {
    constexpr int kDx = reach_at(Dy);
    if constexpr (Dy == 0) {
      return rows[kRadius].within[kDx];
    } else {
      return Square::best(down<Dy - 1>(rows, result), rows[kRadius - Dy].within[kDx],
                          rows[kRadius + Dy].within[kDx]);
    }
  }

  static constexpr int reach_at(int dy) {
    int dx = kRadius;
    while (dx * dx + dy * dy > kRadius * kRadius) --dx;
    return dx;
  }
};

template <class Strips, int PixelBytes, class Reach, class Lanes, class Window>
struct Rank {
  template <class In, class Points, class Out>
  PIXFUSE_INLINE void run(const Block& /*block*/, In in, Points points, Out out) const {
    constexpr int kRowsRead = Strips::kRows + Reach::kHeight - 1;
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const auto samples = in.from(Strips::x(strip) - kLead, Strips::y(strip) - Reach::kTop);
      const auto results = out.from(Strips::x(strip), Strips::y(strip));
      typename Window::Row rows[Lanes::kPhases][kRowsRead];
      PIXFUSE_UNROLL
      for (int row = 0; row < kRowsRead; ++row) {
        u32 words[kWords];
        PIXFUSE_UNROLL
        for (int i = 0; i < kWords; ++i) words[i] = samples.template at<u32>(i * kWordBytes, row);
        PIXFUSE_UNROLL
        for (int phase = 0; phase < Lanes::kPhases; ++phase)
          rows[phase][row] = across(words, phase);

        const int done = row - (Reach::kHeight - 1);
        if (done < 0) continue;
        u32 word = Window::down(rows[0] + done, done);
        if constexpr (Lanes::kPhases == 2)
          word = permute(Window::down(rows[1] + done, done), word, 0x7351);
        results.put(0, done, points(Words<1>{Lanes::leave(word)}));
      }
    }
  }

 private:
  static constexpr int kLead = divide_up(Reach::kLeft * PixelBytes, kWordBytes) * kWordBytes;
  static constexpr int kWords =
      divide_up(kLead + kWordBytes + Reach::kRight * PixelBytes, kWordBytes);

  static PIXFUSE_INLINE auto across(const u32 (&words)[kWords], int phase) {
    u32 taps[Reach::kWidth];
    PIXFUSE_UNROLL
    for (int i = 0; i < Reach::kWidth; ++i) {
      // With one channel, the phases have all taps in common but one. That one comes last.
      const int tap = PixelBytes == 1 && Window::kTakesAnyOrder ? (i + phase) % Reach::kWidth : i;
      taps[i] =
          Lanes::enter(word_at<Lanes>(words, kLead + (tap - Reach::kLeft) * PixelBytes - phase));
    }
    return Window::across(taps);
  }
};

}  // namespace pixfuse::cuda::device
