// The least or greatest sample of a window. A thread walks down a strip one word wide.
//
// The GPU compares 16-bit halves, not bytes. But the winner of two halves has the winning high
// byte, whatever their low bytes are. So a word serves as it is for its bytes 1 and 3, and the word
// that starts one byte earlier serves for bytes 0 and 2. Masks need no comparing at all.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// `kPhases` is the number of words that it takes to rank four bytes.
struct Least {
  static constexpr int kPhases = 2;
  static PIXFUSE_INLINE u32 of(u32 a, u32 b, u32 c) { return least_halves(a, b, c); }
};

struct Greatest {
  static constexpr int kPhases = 2;
  static PIXFUSE_INLINE u32 of(u32 a, u32 b, u32 c) { return greatest_halves(a, b, c); }
};

/// These two hold for 0, 255 and any one value between, so a border's fill may be anything.
struct LeastOfMask {
  static constexpr int kPhases = 1;
  static PIXFUSE_INLINE u32 of(u32 a, u32 b, u32 c) { return a & b & c; }
};

struct GreatestOfMask {
  static constexpr int kPhases = 1;
  static PIXFUSE_INLINE u32 of(u32 a, u32 b, u32 c) { return a | b | c; }
};

template <class Strips, int Channels, class Reach, class Keep>
struct Rank {
  template <class In, class Points, class Out>
  PIXFUSE_INLINE void run(const Block& /*block*/, In in, Points points, Out out) const {
    constexpr int kRowsRead = Strips::kRows + Reach::kHeight - 1;
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const auto samples = in.from(Strips::x(strip) - kLead, Strips::y(strip) - Reach::kTop);
      const auto results = out.from(Strips::x(strip), Strips::y(strip));
      u32 rows[Keep::kPhases][kRowsRead];
      PIXFUSE_UNROLL
      for (int row = 0; row < kRowsRead; ++row) {
        u32 words[kWords];
        PIXFUSE_UNROLL
        for (int i = 0; i < kWords; ++i) words[i] = samples.template at<u32>(i * kWordBytes, row);
        PIXFUSE_UNROLL
        for (int phase = 0; phase < Keep::kPhases; ++phase) rows[phase][row] = across(words, phase);

        const int done = row - (Reach::kHeight - 1);
        if (done < 0) continue;
        u32 word = down<Reach::kHeight>(rows[0] + done);
        if constexpr (Keep::kPhases == 2) {
          word = permute(down<Reach::kHeight>(rows[1] + done), word, 0x7351);
        }
        results.put(0, done, points(Words<1>{word}));
      }
    }
  }

 private:
  static constexpr int kLead = divide_up(Reach::kLeft * Channels, kWordBytes) * kWordBytes;
  static constexpr int kWords =
      divide_up(kLead + kWordBytes + Reach::kRight * Channels, kWordBytes);

  /// The word at a byte offset of -1 or more. Byte -1 is only ever a low byte, so it can be any.
  static PIXFUSE_INLINE u32 word_at(const u32 (&words)[kWords], int offset) {
    if (offset < 0) return words[0] << 8;
    const int index = offset / kWordBytes;
    const int skew = offset % kWordBytes;
    return skew == 0 ? words[index] : funnel_right(words[index], words[index + 1], 8 * skew);
  }

  static PIXFUSE_INLINE u32 across(const u32 (&words)[kWords], int phase) {
    const auto tap = [&](int i) {
      const int pixel = least(i, Reach::kWidth - 1) - Reach::kLeft;
      return word_at(words, kLead + pixel * Channels - phase);
    };
    u32 best = tap(0);
    PIXFUSE_UNROLL
    for (int i = 1; i < Reach::kWidth; i += 2) best = Keep::of(best, tap(i), tap(i + 1));
    return best;
  }

  /// By thirds, which may overlap. The results of nearby rows have those parts in common, and the
  /// compiler computes each once, so a row costs the logarithm of the height.
  template <int Height>
  static PIXFUSE_INLINE u32 down(const u32* rows) {
    if constexpr (Height == 1) {
      return rows[0];
    } else {
      constexpr int kPart = divide_up(Height, 3);
      return Keep::of(down<kPart>(rows), down<kPart>(rows + (Height - kPart) / 2),
                      down<kPart>(rows + Height - kPart));
    }
  }
};

}  // namespace pixfuse::cuda::device
