// Windows whose terms are taken in order: dense ones, and the two axes of separable ones. A thread
// makes a run of neighbouring results along its axis, which share each load of a term or a tap.
#pragma once

#include "cuda/kernels/sweeps.hpp"

namespace pixfuse::cuda::device {

template <class Fold, bool IsLast, int Run>
struct RunSums {
  using Number = typename Fold::Number;

  /// Takes the first tap of a row of the window. `term(i)` is the one for result `i`.
  template <class Term>
  PIXFUSE_INLINE void start(int tap, Term term) {
    PIXFUSE_UNROLL
    for (int i = 0; i < Run; ++i) {
      terms[i] = term(i);
      const auto product = sweep.weighed<Fold, IsLast>(block, terms[i], tap);
      sums[i] = tap == 0 ? product : Fold::join(sums[i], product);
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

/// A warp makes a part of a row: of the result if the window `IsDense`, and else of `kBetween`.
///
/// It goes through a line in shared memory, so that neighbouring lanes load and store neighbouring
/// pixels. A gap after each run there puts the lanes' runs in different banks.
template <int Run, bool IsDense>
struct RunsAcross : Sweep {
  template <class Fold>
  PIXFUSE_INLINE void run(const Block& block, const Fold& fold) const {
    using Number = typename Fold::Number;
    const int warp = thread_index() / kLanes;
    const int y = block.top * kWarps + warp;
    if (y >= block.height + (IsDense ? 0 : 1)) return;
    Number* line =
        reinterpret_cast<Number*>(shared_memory(0)) + warp * (kLanes + kStagedRuns) * (Run + 1);

    PIXFUSE_KEEP_LOOP
    for (int channel = 0; channel < channels; ++channel) {
      RunSums<Fold, IsDense, Run> run{block, *this};
      PIXFUSE_KEEP_LOOP
      for (int j = 0; j < (IsDense ? height : 1); ++j) {
        const int row = IsDense ? row_at(block, y + j) : (y < block.height ? y : -1);
        add_row(run, row, channel, j * width, line);
      }

      sync_warp();
      PIXFUSE_UNROLL
      for (int i = 0; i < Run; ++i) line[lane() * (Run + 1) + i] = run.sums[i];
      sync_warp();
      const int x = left() + lane();
      const Number* sums = line + lane() + lane() / Run;
      if constexpr (IsDense) {
        PIXFUSE_KEEP_LOOP
        for (int i = 0; i < least(kResults, block.width - x); i += kLanes)
          store(block, fold, x + i, y, channel, sums[i + i / Run]);
      } else {
        Number* to = settled(block.stored(kBetween).row<Number>(y) + x * channels + channel);
        PIXFUSE_UNROLL
        for (int i = 0; i < kResults; i += kLanes) {
          if (i < block.width - x) to[i * channels] = sums[i + i / Run];
        }
      }
    }
  }

 private:
  static constexpr int kResults = kLanes * Run;
  static constexpr int kTaps = kStagedRuns * Run;

  static PIXFUSE_INLINE int lane() { return thread_index() % kLanes; }
  static PIXFUSE_INLINE int left() { return grid_x() * kResults; }

  /// One row of the window, whose taps start at that index.
  template <class Fold, class Number>
  PIXFUSE_INLINE void add_row(RunSums<Fold, IsDense, Run>& run, int row, int channel, int first_tap,
                              Number* line) const {
    const Number* mine = line + lane() * (Run + 1);
    // Each time, the line starts with the first term of tap `done`.
    PIXFUSE_KEEP_LOOP
    for (int done = 0; done == 0 || done + 1 < width; done += kTaps) {
      const int end = least(done + 1 + kTaps, width);
      const int needed = least(kResults, run.block.width - left()) + end - done - 1;
      sync_warp();
      fill_line<Fold>(run.block, left() + done, row, channel, needed, line);
      sync_warp();
      if (done == 0) run.start(first_tap, [&](int i) { return mine[i]; });
      const Number* next = mine + Run + 1;
      PIXFUSE_KEEP_LOOP
      for (int first = done + 1; first < end; first += Run, next += Run + 1)
        run.go_on(first_tap + first, first_tap + end, [&](int k) { return next[k]; });
    }
  }

  /// With at least `count` terms, from that place in the table of columns on.
  template <class Fold, class Number>
  PIXFUSE_INLINE void fill_line(const Block& block, int from, int row, int channel, int count,
                                Number* line) const {
    Number* to = line + lane() + lane() / Run;
    if (row >= 0 && from >= width && from + kResults + kTaps <= block.width - width) {
      // Far from both edges, the columns follow each other.
      const auto* samples = settled(
          sample_at<typename Fold::Sample>(block, column_at(block, from + lane()), row, channel));
      PIXFUSE_UNROLL
      for (int i = 0; i < kResults + kTaps; i += kLanes) {
        if (i < kResults || i < count)
          to[i + i / Run] = Fold::term(samples + i * channels, channels - 1 - channel);
      }
      return;
    }
    PIXFUSE_UNROLL_BY(4)
    for (int i = 0; i < count; i += kLanes)
      to[i + i / Run] = term_at<Fold>(block, column_at(block, from + i + lane()), row, channel);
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
    run.start(0, term);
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
