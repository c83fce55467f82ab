// The least or greatest sample of a large rectangle, one axis after the other, by van Herk's
// method.
//
// The windows of neighbouring results have a core in common. Running extremes lead away from it on
// both sides, and each window is one of the left and one of the right:
//
//     terms       . . . . . . c c c c c . . . . . .
//     running     <-----------core----------------->
//     a window          [-----------------------]
#pragma once

#include "cuda/kernels/rank.hpp"

namespace pixfuse::cuda::device {

/// Makes `Across` runs of `RunBytes` by all the rows of `Columns`, from byte `X` on. `Columns` are
/// the strips of the first axis, which include the halo. They go to the result's tile, and the
/// second axis works there in place.
template <class Columns, int X, int RunBytes, int Across, class Pixel, class Reach, class Lanes,
          bool Greatest>
struct WideRectangle {
  template <class In, class Points, class Out>
  PIXFUSE_INLINE void run(const Block& /*block*/, In in, Points points, Out out) const {
    sync_block();
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Columns::kCount; strip += kThreads) {
      go_down(in.from(Columns::x(strip), Columns::y(strip) - Reach::kTop),
              out.from(Columns::x(strip), Columns::y(strip)));
    }
    sync_block();

    // Neighbouring threads take different rows, whose chunks lie in different banks.
    constexpr int kRows = Columns::kRows * Columns::kDown;
    constexpr int kRowsAtOnce = kThreads / Across;
    const int x = X + thread_index() / kRowsAtOnce * RunBytes;
    PIXFUSE_KEEP_LOOP
    for (int first = 0; first < kRows; first += kRowsAtOnce) {
      const int row = first + thread_index() % kRowsAtOnce;
      const bool is_busy = thread_index() < Across * kRowsAtOnce && row < kRows;
      const auto place = out.from(x, Columns::kY + row);
      Words<kRunWords> results;
      if (is_busy) results = go_along(place);
      sync_block();
      if (is_busy) place.put(0, 0, points(results));
    }
  }

 private:
  static constexpr int kPhases = Lanes::kPhases;
  static constexpr int kRunWords = RunBytes / kWordBytes;

  static PIXFUSE_INLINE u32 best(u32 a, u32 b, u32 c) {
    return Greatest ? Lanes::high(a, b, c) : Lanes::low(a, b, c);
  }

  static PIXFUSE_INLINE u32 joined(u32 first_phase, u32 last_phase) {
    return kPhases == 1 ? first_phase : permute(last_phase, first_phase, 0x7351);
  }

  /// Gives `Count` results, an even number, for each of `Series` interleaved series. Each is the
  /// best of `Side` terms, from its own on. A comparison takes three values, so the running
  /// extremes take two terms at a time, and each result then needs one term more.
  template <int Side, int Series, int Count>
  static PIXFUSE_INLINE void slide(const u32* terms, u32* results) {
    const auto term = [&](int i, int series) { return terms[i * Series + series]; };
    constexpr int kGroup = least((Side - 2) / 2 * 2, Count);
    if constexpr (kGroup <= 0) {
      PIXFUSE_UNROLL
      for (int i = 0; i < Count * Series; ++i)
        results[i] = best(terms[i], term(Side / 2, i), term(Side - 1, i));
    } else {
      constexpr int kPairs = kGroup / 2;
      u32 left[kPairs + 1][Series];
      u32 right[Series];
      PIXFUSE_UNROLL
      for (int s = 0; s < Series; ++s) right[s] = term(kGroup, s);
      PIXFUSE_UNROLL
      for (int i = kGroup + 1; i < Side - 1; i += 2) {
        PIXFUSE_UNROLL
        for (int s = 0; s < Series; ++s)
          right[s] = best(right[s], term(i, s), term(least(i + 1, Side - 2), s));
      }
      PIXFUSE_UNROLL
      for (int i = kPairs; i >= 0; --i) {
        PIXFUSE_UNROLL
        for (int s = 0; s < Series; ++s) {
          left[i][s] =
              i == kPairs ? right[s]
                          : best(left[least(i + 1, kPairs)][s], term(2 * i, s), term(2 * i + 1, s));
        }
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < kGroup; i += 2) {
        PIXFUSE_UNROLL
        for (int s = 0; s < Series; ++s) {
          results[i * Series + s] = best(left[i / 2][s], right[s], term(i + Side - 1, s));
          right[s] = best(right[s], term(i + Side - 1, s), term(i + Side, s));
          results[(i + 1) * Series + s] = best(term(i + 1, s), left[i / 2 + 1][s], right[s]);
        }
      }
      if constexpr (kGroup < Count)
        slide<Side, Series, Count - kGroup>(terms + kGroup * Series, results + kGroup * Series);
    }
  }

  /// It leaves keys.
  template <class From, class To>
  static PIXFUSE_INLINE void go_down(From samples, To columns) {
    u32 terms[(Columns::kRows + Reach::kHeight - 1) * kPhases];
    PIXFUSE_UNROLL
    for (int row = 0; row < Columns::kRows + Reach::kHeight - 1; ++row) {
      terms[row * kPhases] = Lanes::enter(samples.template at<u32>(0, row));
      if constexpr (kPhases == 2) terms[2 * row + 1] = terms[2 * row] * 256;
    }
    u32 results[Columns::kRows * kPhases];
    slide<Reach::kHeight, kPhases, Columns::kRows>(terms, results);
    PIXFUSE_UNROLL
    for (int row = 0; row < Columns::kRows; ++row) {
      const u32* phases = results + row * kPhases;
      columns.put(0, row, Words<1>{joined(phases[0], phases[kPhases - 1])});
    }
  }

  /// The terms are the words that start at each sample. The compiler drops those that no result
  /// needs.
  template <class From>
  static PIXFUSE_INLINE Words<kRunWords> go_along(From columns) {
    constexpr int kSample = sizeof(typename Pixel::Sample);
    constexpr int kBefore = Reach::kLeft * Pixel::kBytes;
    constexpr int kLead = divide_up(kBefore, kChunkBytes) * kChunkBytes;
    constexpr int kChunks =
        divide_up(kLead + RunBytes + Reach::kRight * Pixel::kBytes, kChunkBytes);
    u32 words[4 * kChunks + 1] = {};
    PIXFUSE_UNROLL
    for (int i = 0; i < kChunks; ++i) {
      const Chunk chunk = columns.template at<Chunk>(i * kChunkBytes - kLead, 0);
      PIXFUSE_UNROLL
      for (int j = 0; j < 4; ++j) words[4 * i + j] = chunk.word[j];
    }

    constexpr int kPixels = RunBytes / Pixel::kBytes;
    u32 terms[(kPixels + Reach::kWidth - 1) * Pixel::kChannels];
    PIXFUSE_UNROLL
    for (int i = 0; i < (kPixels + Reach::kWidth - 1) * Pixel::kChannels; ++i)
      terms[i] = word_at<Lanes>(words, kLead - kBefore + i * kSample - (kPhases - 1));
    u32 bests[RunBytes / kSample];
    slide<Reach::kWidth, Pixel::kChannels, kPixels>(terms, bests);

    Words<kRunWords> results;
    PIXFUSE_UNROLL
    for (int i = 0; i < kRunWords; ++i) {
      const u32* phases = bests + i * kWordBytes / kSample;
      results.word[i] = Lanes::leave(joined(phases[kPhases - 1], phases[0]));
    }
    return results;
  }
};

}  // namespace pixfuse::cuda::device
