// The two axes of a separable window whose terms are taken in order. A thread makes a run of
// neighbouring results along its axis, which share each load of a term or a tap.
#pragma once

#include "cuda/kernels/sweeps.hpp"

namespace pixfuse::cuda::device {

template <class Fold, bool IsLast, int Run>
struct RunSums {
  using Number = typename Fold::Number;

  /// Takes the first tap. `term(i)` is the one for result `i`.
  template <class Term>
  PIXFUSE_INLINE void start(Term term) {
    PIXFUSE_UNROLL
    for (int i = 0; i < Run; ++i) {
      terms[i] = term(i);
      sums[i] = sweep.weighed<Fold, IsLast>(block, terms[i], 0);
    }
  }

  /// Takes the taps from `first` on, up to `Run` of them and before `end`. Each brings one new
  /// term, for the last result: `term(k)` for tap `first + k`.
  template <class Term>
  PIXFUSE_INLINE void go_on(int first, int end, Term term) {
    // With no branch between them, all the loads of a whole run are under way at once.
    if (end - first >= Run) {
      PIXFUSE_UNROLL
      for (int k = 0; k < Run; ++k) take(first, k, term(k));
      return;
    }
    PIXFUSE_UNROLL
    for (int k = 0; k < Run; k += kLastTaps) {
      if (first + k >= end) return;
      Number fresh[kLastTaps];
      PIXFUSE_UNROLL
      for (int i = 0; i < kLastTaps; ++i) fresh[i] = term(k + i);
      PIXFUSE_UNROLL
      for (int i = 0; i < kLastTaps; ++i) {
        if (first + k + i < end) take(first, k + i, fresh[i]);
      }
    }
  }

  /// The term takes the oldest one's register.
  PIXFUSE_INLINE void take(int first, int k, Number term) {
    terms[k] = term;
    PIXFUSE_UNROLL
    for (int i = 0; i < Run; ++i) {
      sums[i] = Fold::join(sums[i],
                           sweep.weighed<Fold, IsLast>(block, terms[(k + 1 + i) % Run], first + k));
    }
  }

  static constexpr int kLastTaps = 8;

  const Block& block;
  const Sweep& sweep;
  Number terms[Run];
  decltype(sweep.weighed<Fold, IsLast>(block, Number(), 0)) sums[Run];
};

/// A warp makes a part of a row. It goes through shared memory, so that neighbouring lanes load and
/// store neighbouring pixels. A gap after each run there puts the lanes' runs in different banks.
template <int Run>
struct RunsAcross : Sweep {
  template <class Fold>
  PIXFUSE_INLINE void run(const Block& block, const Fold& /*fold*/) const {
    using Number = typename Fold::Number;
    using Sample = typename Fold::Sample;
    constexpr int kResults = kLanes * Run;
    constexpr int kTaps = kStagedRuns * Run;
    const int lane = thread_index() % kLanes;
    const int warp = thread_index() / kLanes;
    const int y = block.top * kWarps + warp;
    if (y > block.height) return;
    const int left = grid_x() * kResults;
    const int row = y < block.height ? y : -1;
    Number* line =
        reinterpret_cast<Number*>(shared_memory(0)) + warp * (kLanes + kStagedRuns) * (Run + 1);
    Number* mine = line + lane * (Run + 1);
    Number* staged = line + lane + lane / Run;

    PIXFUSE_KEEP_LOOP
    for (int channel = 0; channel < channels; ++channel) {
      RunSums<Fold, false, Run> run{block, *this};
      // Each time, tap `done` has been taken, and the line starts with that tap's first term.
      PIXFUSE_KEEP_LOOP
      for (int done = 0; done == 0 || done + 1 < width; done += kTaps) {
        const int end = least(done + 1 + kTaps, width);
        const int needed = least(kResults, block.width - left) + end - done - 1;
        sync_warp();
        const int from = left + done;
        if (row >= 0 && from >= width && from + kResults + kTaps <= block.width - width) {
          // Far from both edges, the columns follow each other.
          const auto* samples =
              settled(sample_at<Sample>(block, column_at(block, from + lane), row, channel));
          PIXFUSE_UNROLL
          for (int i = 0; i < kResults + kTaps; i += kLanes) {
            if (i < kResults || i < needed)
              staged[i + i / Run] = Fold::term(samples + i * channels, channels - 1 - channel);
          }
        } else {
          PIXFUSE_UNROLL_BY_FOUR
          for (int i = 0; i < greatest(needed, kResults); i += kLanes)
            staged[i + i / Run] =
                term_at<Fold>(block, column_at(block, from + i + lane), row, channel);
        }
        sync_warp();
        if (done == 0) run.start([&](int i) { return mine[i]; });
        const Number* next = mine + Run + 1;
        PIXFUSE_KEEP_LOOP
        for (int first = done + 1; first < end; first += Run, next += Run + 1)
          run.go_on(first, end, [&](int k) { return next[k]; });
      }

      sync_warp();
      PIXFUSE_UNROLL
      for (int i = 0; i < Run; ++i) mine[i] = run.sums[i];
      sync_warp();
      Number* to =
          settled(block.stored(kBetween).row<Number>(y) + (left + lane) * channels + channel);
      PIXFUSE_UNROLL
      for (int i = 0; i < kResults; i += kLanes) {
        if (i < block.width - left - lane) to[i * channels] = staged[i + i / Run];
      }
    }
  }
};

/// Neighbouring threads take neighbouring samples of a row.
template <int Run>
struct RunsDown : Sweep {
  template <class Fold>
  PIXFUSE_INLINE void run(const Block& block, const Fold& fold) const {
    using Number = typename Fold::Number;
    const int sample = block.left + thread_index();
    const int x = sample / channels;
    if (x >= block.width) return;
    const int top = block.top * Run;
    const Stored between = block.stored(kBetween);
    const Number* column = settled(reinterpret_cast<const Number*>(between.data) + sample);
    const auto pitch = static_cast<u32>(between.pitch / kChunkBytes);
    // The table of rows is long enough for whole runs.
    const int* row = settled(block.table(rows) + top);
    const auto term = [&](int i) {
      return column[u64{static_cast<u32>(load(row + i))} * pitch * (kChunkBytes / sizeof(Number))];
    };

    RunSums<Fold, true, Run> run{block, *this};
    run.start(term);
    PIXFUSE_KEEP_LOOP
    for (int first = 1; first < height; first += Run) {
      row += Run;
      run.go_on(first, height, term);
    }
    const int channel = sample - x * channels;
    PIXFUSE_UNROLL
    for (int i = 0; i < Run; ++i) {
      if (top + i < block.height) store(block, fold, x, top + i, channel, run.sums[i]);
    }
  }
};

}  // namespace pixfuse::cuda::device
