// The two passes of a `Fit`, over one group of its columns and rows.
#pragma once

#include "cuda/kernels/fit_job.hpp"

namespace pixfuse::cuda::device {

/// Shares out a table of `across` by `down` items among the threads, and calls `visit(x, y)`.
template <class Visit>
PIXFUSE_INLINE void for_each_item(u32 across, u32 down, Visit visit) {
  // For such small numbers, this is the quotient of a division that would take three times as long.
  const auto rows_in = [inverse = 1 / static_cast<float>(across)](u32 items) {
    return static_cast<u32>((static_cast<float>(items) + 0.5F) * inverse);
  };
  const u32 step_y = rows_in(kThreads);
  const u32 step_x = kThreads - step_y * across;
  u32 y = rows_in(thread_index());
  PIXFUSE_KEEP_LOOP
  for (u32 x = thread_index() - y * across; y < down; x += step_x, y += step_y) {
    if (x >= across) {
      x -= across;
      if (++y == down) break;
    }
    visit(x, y);
  }
}

template <class Form, class Room, class Out>
struct FitPasses {
  /// The group starts at that column and row.
  PIXFUSE_INLINE void resample_group(int x, int y) const {
    const Group group{x, y, least(job().x.at_once, divide_up(job().x.end - x, 4) * 4),
                      least(job().y.at_once, job().y.end - y)};
    const bool is_first = x <= job().x.begin && y == job().y.begin;
    if (!is_first) sync_block();
    if (Form::kMayGoHeightFirst && job().is_height_first) {
      if constexpr (Form::kMayGoHeightFirst) height_first(group);
    } else {
      width_first(group);
    }
  }

  /// For a frame whose taps fit no group. Each thread works out every weight that it needs, again
  /// and again. The host sends such frames another way, unless only the GPU knows their size.
  PIXFUSE_RARE void resample_singly() const {
    const FitJob& job = shared.job;
    const bool swaps = job.is_height_first;
    const FitAxis& inner = swaps ? job.y : job.x;
    const FitAxis& outer = swaps ? job.x : job.y;
    for_each_item(
        (job.x.end - job.x.begin) * kChannels, job.y.end - job.y.begin, [&](u32 i, u32 j) {
          const int x = job.x.begin + i / kChannels;
          const int y = job.y.begin + j;
          const int channel = i % kChannels;
          const FilterTaps inner_taps = Form::taps(inner, inner.index(swaps ? y : x), false);
          const FilterTaps outer_taps = Form::taps(outer, outer.index(swaps ? x : y), false);
          const TapWeights<T> inner_weights(inner_taps);
          TapWeights<T> outer_weights(outer_taps);
          auto sums = Second::nothing(Form::keeps(outer));
          for_each_weight(outer_taps, outer_weights, [&](i64 line, int line_weight) {
            auto line_sums = First::nothing(Form::keeps(inner));
            for_each_weight(inner_taps, inner_weights, [&](i64 place, int weight) {
              const u8* pixel = job.first + (swaps ? place : line) * job.pitch +
                                (swaps ? line : place) * kTapBytes;
              const auto sample = [&](int c) {
                return stored(pixel + Form::channel_offset(job, c));
              };
              line_sums = First::add(
                  line_sums,
                  First::term(sample(channel), sample(kChannels - 1), channel, Form::keeps(inner)),
                  weight);
            });
            const auto term =
                Second::term(First::finish(line_sums, line_sums, channel, Form::keeps(inner)),
                             First::alpha_of(line_sums), channel, Form::keeps(outer));
            sums = Second::add(sums, term, line_weight);
          });
          result_at(x, y).template at<T>(channel * sizeof(T), 0) =
              Second::finish(sums, sums, channel, Form::keeps(outer));
        });
  }

  FitShared<Form, Room>& shared;
  Out out;

 private:
  using T = typename Form::Sample;
  using Between = typename Form::Between;
  using First = typename Form::First;
  using Second = typename Form::Second;
  static constexpr int kChannels = Form::kChannels;

  static constexpr int kTapBytes = Form::kTapStep * int{sizeof(T)};
  /// That a thread filters along their length together.
  static constexpr int kRows = kFitBatch / (Form::kAlpha ? 4 : (kChannels == 1 ? 1 : 2));

  /// `x` and `width` are multiples of 4, so some of its columns may not show the frame.
  struct Group {
    int x;
    int y;
    int width;
    int height;
  };

  /// Samples that a thread takes down the columns together: whole words, and whole pixels if their
  /// alpha is needed.
  static constexpr int kTogether =
      (Form::kAlpha ? kChannels == 3 : sizeof(T) == 1) ? 4 * kChannels : 4;
  template <class Sample>
  struct alignas(least<int>((kTogether & -kTogether) * sizeof(Sample), kChunkBytes)) Together {
    Sample samples[kTogether];
  };

  PIXFUSE_INLINE const FitJob& job() const { return shared.job; }

  PIXFUSE_INLINE auto result_at(int x, int y) const {
    return out.from((Room::kLeft + x) * Form::kPixelBytes, Room::kTop + y);
  }

  static PIXFUSE_INLINE T stored(const u8* sample) {
    return load(reinterpret_cast<const T*>(sample));
  }

  /// Leaves out the zeros at both ends, as `footprint` does: 0 times infinity is not 0.
  template <class Visit>
  static PIXFUSE_INLINE void for_each_weight(const FilterTaps& taps, TapWeights<T> weights,
                                             Visit visit) {
    int next = -1;
    PIXFUSE_KEEP_LOOP
    for (int tap = 0; tap < taps.count; ++tap) {
      const int weight = weights.next();
      if (weight == 0) continue;
      PIXFUSE_KEEP_LOOP
      for (next = next < 0 ? tap : next; next <= tap; ++next)
        visit(taps.first + next, next == tap ? weight : 0);
    }
  }

  /// The samples under the results from `from` up to `end`.
  static PIXFUSE_INLINE TapRun under(const FitAxis& axis, int from, int end, bool is_vertical) {
    const i64 lowest = least(axis.index(from), axis.index(end - 1));
    const FilterTaps first = Form::taps(axis, lowest, is_vertical);
    const FilterTaps last = Form::taps(axis, lowest + (end - 1 - from), is_vertical);
    return {first.first, last.first + last.count - first.first};
  }

  /// Writes the weights `stride` apart, and gives their run, without the zeros at its ends.
  static PIXFUSE_INLINE TapRun write_weights(const FilterTaps& taps, int* weights, int stride) {
    TapWeights<T> source(taps);
    TapRun run{taps.first, 0};
    int written = 0;
    PIXFUSE_KEEP_LOOP
    for (int tap = 0; tap < taps.count; ++tap) {
      const int weight = source.next();
      if (weight == 0 && written == 0) {
        ++run.first;
        continue;
      }
      weights[written++ * stride] = weight;
      if (weight != 0) run.count = written;
    }
    return run;
  }

  /// Each run counts from the origin of its axis. With `packs_rows`, the runs of the rows lie one
  /// after another instead, and each row's thread says which stored rows they stand for.
  PIXFUSE_INLINE void weigh_group(const Group& group, int column_origin, int row_origin,
                                  bool packs_rows) const {
    const int known = group.y == job().y.begin ? 0 : group.width;  // from the group above
    PIXFUSE_KEEP_LOOP
    for (int i = thread_index() + known; i < group.width + group.height; i += kThreads) {
      const bool is_row = i >= group.width;
      const int own = is_row ? i - group.width : i;
      const int place = own + (is_row ? group.y : group.x);
      const FitAxis& axis = is_row ? job().y : job().x;
      TapRun run{0, 0};
      if (axis.shows(place)) {
        run = write_weights(Form::taps(axis, axis.index(place), is_row),
                            (is_row ? shared.row_weights : shared.column_weights) + own,
                            is_row ? group.height : group.width);
        if (is_row && packs_rows) {
          for (int tap = 0; tap < axis.taps; ++tap)
            set_row(own * axis.taps + tap, run.first + least(tap, run.count - 1));
          run.first = own * axis.taps;
        } else {
          run.first -= is_row ? row_origin : column_origin;
        }
      }
      (is_row ? shared.rows : shared.columns)[own] = run;
    }
  }

  PIXFUSE_INLINE void set_row(int between_row, int stored_row) const {
    shared.row_offsets[between_row] = clamped(stored_row, 0, job().y.source - 1) * job().pitch;
  }

  /// One column of a batch of rows. `sample(row, tap, channel)` loads one, `advance(taps)` moves
  /// all the rows on, and `store(row, channel, result)` ends it.
  template <class Pass, class Sample, class Advance, class Store>
  PIXFUSE_INLINE void along(const Group& group, int column, int count, Sample sample,
                            Advance advance, Store store) const {
    constexpr int kTapsAtOnce = Form::kWidens ? 8 : most_taps({kFitRows, 1, Form::kShape, false});
    const bool keeps = Form::keeps(job().x);
    typename Pass::Sums sums[kRows][kChannels];
    for_each_sum([&](int j, int c) { sums[j][c] = Pass::nothing(keeps); });
    PIXFUSE_KEEP_LOOP
    for (u32 first = column;; count -= kTapsAtOnce, first += kTapsAtOnce * group.width) {
      PIXFUSE_UNROLL
      for (int tap = 0; tap < kTapsAtOnce; ++tap) {
        if (tap > 0 && tap >= count) break;
        const int weight = shared.column_weights[first + tap * group.width];
        for_each_sum([&](int j, int c) {
          const auto alpha = Form::kAlpha ? sample(j, tap, kChannels - 1) : 0;
          sums[j][c] =
              Pass::add(sums[j][c], Pass::term(sample(j, tap, c), alpha, c, keeps), weight);
        });
      }
      if (!Form::kWidens || count <= kTapsAtOnce) break;
      advance(kTapsAtOnce);
    }
    for_each_sum(
        [&](int j, int c) { store(j, c, Pass::finish(sums[j][c], sums[j][0], c, keeps)); });
  }

  template <class Visit>
  static PIXFUSE_INLINE void for_each_sum(Visit visit) {
    PIXFUSE_UNROLL
    for (int i = 0; i < kRows * kChannels; ++i) visit(i / kChannels, i % kChannels);
  }

  /// Asks the second cache for the part of a row of `between` that the group will read.
  PIXFUSE_INLINE void prefetch_row(const Group& group, int row) const {
    const TapRun columns = under(job().x, greatest(group.x, job().x.begin),
                                 least(group.x + group.width, job().x.end), false);
    const int lowest = Form::kTapStep > 0 ? columns.first : 1 - columns.first - columns.count;
    const u8* first = job().first + shared.row_offsets[row] + lowest * i64{Form::kStoredPixelBytes};
    const int head = -skew_of(first) % kChunkBytes;
    const int bytes = (columns.count * Form::kStoredPixelBytes - head) & -kChunkBytes;
    if (bytes > 0) prefetch(first + head, bytes);
  }

  PIXFUSE_INLINE void width_first(const Group& group) const {
    const bool packs_rows = skips_rows(job().y);
    const TapRun rows = packs_rows ? TapRun{0, group.height * job().y.taps}
                                   : under(job().y, group.y, group.y + group.height, true);
    const int batches = divide_up(rows.count, kRows);
    // The last batch makes up its number with rows that nothing needs.
    for (int row = kThreads - 1 - thread_index() + (packs_rows ? rows.count : 0);
         row < batches * kRows; row += kThreads) {
      set_row(row, rows.first + least(row, rows.count - 1));
      prefetch_row(group, row);
    }
    weigh_group(group, 0, rows.first, packs_rows);
    sync_block();

    const int samples = group.width * kChannels;
    const u8* const origin = job().first;
    for_each_item(group.width, batches, [&](u32 column, u32 batch) {
      const TapRun taps = shared.columns[column];
      if (taps.count == 0) return;
      const u8* first = settled(origin + taps.first * kTapBytes);
      const u8* from[kRows];
      PIXFUSE_UNROLL
      for (int j = 0; j < kRows; ++j)
        from[j] = settled(first + shared.row_offsets[batch * kRows + j]);
      Between* to = shared.between + (batch * kRows * samples + column * kChannels);
      along<First>(
          group, column, taps.count,
          [&](int j, int tap, int c) {
            return stored(from[j] + tap * kTapBytes + Form::channel_offset(job(), c));
          },
          [&](int count) {
            PIXFUSE_UNROLL
            for (const u8*& row : from) row += count * kTapBytes;
          },
          [&](int j, int c, Between result) { to[j * samples + c] = result; });
    });
    sync_block();
    down_to_tile(group);
  }

  PIXFUSE_INLINE void down_to_tile(const Group& group) const {
    const u32 across = group.width * kChannels / kTogether;
    const bool keeps = Form::keeps(job().y);
    for_each_item(across, group.height, [&](u32 i, u32 row) {
      const TapRun taps = shared.rows[row];
      const auto* between = reinterpret_cast<const Together<Between>*>(shared.between);
      u32 from = taps.first * across + i;
      u32 weights = row;
      typename Second::Sums sums[kTogether];
      PIXFUSE_UNROLL
      for (auto& each : sums) each = Second::nothing(keeps);
      PIXFUSE_KEEP_LOOP
      for (int left = taps.count; left > 0; --left, from += across, weights += group.height) {
        const Together<Between> in = between[from];
        const int weight = shared.row_weights[weights];
        PIXFUSE_UNROLL
        for (int k = 0; k < kTogether; ++k) {
          const Between alpha = in.samples[Form::kAlpha ? k - k % kChannels + kChannels - 1 : k];
          sums[k] = Second::add(sums[k], Second::term(in.samples[k], alpha, k % kChannels, keeps),
                                weight);
        }
      }
      Together<T> results;
      PIXFUSE_UNROLL
      for (int k = 0; k < kTogether; ++k)
        results.samples[k] = Second::finish(sums[k], sums[k - k % kChannels], k % kChannels, keeps);
      result_at(group.x, group.y + row).template at<Together<T>>(i * sizeof(results), 0) = results;
    });
  }

  /// No image with alpha goes this way.
  PIXFUSE_INLINE void height_first(const Group& group) const {
    const TapRun columns = under(job().x, greatest(group.x, job().x.begin),
                                 least(group.x + group.width, job().x.end), false);
    weigh_group(group, columns.first, 0, false);
    sync_block();

    const int samples = columns.count * kChannels;
    for_each_item(samples, group.height, [&](u32 i, u32 row) {
      const TapRun taps = shared.rows[row];
      const i64 pitch = job().pitch;
      const int column = columns.first + i / kChannels;
      const u8* from = job().first + Form::channel_offset(job(), i % kChannels) +
                       column * kTapBytes + taps.first * pitch;
      auto sums = First::nothing(false);
      for (int tap = 0; tap < taps.count; ++tap, from += pitch) {
        sums = First::add(sums, First::term(stored(from), 0, 0, false),
                          shared.row_weights[tap * group.height + row]);
      }
      shared.between[row * samples + i] = First::finish(sums, sums, 0, false);
    });
    sync_block();

    for_each_item(group.width, divide_up(group.height, kRows), [&](u32 column, u32 batch) {
      const TapRun taps = shared.columns[column];
      if (taps.count == 0) return;
      const int top = batch * kRows;
      const int last = group.height - 1 - top;
      int from = top * samples + taps.first * kChannels;
      const auto to = result_at(group.x + column, group.y + top);
      along<Second>(
          group, column, taps.count,
          [&](int j, int tap, int c) {
            return shared.between[from + least(j, last) * samples + tap * kChannels + c];
          },
          [&](int count) { from += count * kChannels; },
          [&](int j, int c, T result) {
            if (j <= last) to.template at<T>(c * sizeof(T), j) = result;
          });
    });
  }
};

}  // namespace pixfuse::cuda::device
