// What the threads of a `Fit` share: what is known when it is compiled, the block's job, and its
// weights. Columns and rows count from the corner of the block's tile.
#pragma once

#include "cuda/kernels/resampling.hpp"

namespace pixfuse::cuda::device {

/// One axis of a block's job.
struct FitAxis {
  PIXFUSE_INLINE bool shows(int place) const { return place >= begin && place < end; }
  /// Of a column or row, in the whole resampled frame.
  PIXFUSE_INLINE i64 index(int place) const { return start + place * step; }

  int source;  ///< The length that is resampled.
  i64 size;    ///< To this.
  i64 start;
  int step;   ///< -1 after a flip.
  int begin;  ///< The columns or rows that show the frame.
  int end;
  AxisScale scale;
  int taps;     ///< No result has more.
  int at_once;  ///< The columns or rows in a group; 0 if not even the smallest group fits.
};

struct FitJob {
  const u8* first;  ///< The first pixel that is resampled.
  i64 pitch;        ///< To the next row that is.
  i64 plane_pitch;
  FitAxis x;
  FitAxis y;
  bool is_height_first;
  bool has_margins;
};

/// `Pixel`      of the result
/// `Stored`     the channels of a pixel in memory; 0 if they lie in planes
/// `Channels`   for each channel of the result, in a hex digit from the right, the stored one
/// `Mirrored`   whether a flip comes before the resampling, so that rows are read backwards
/// `Shape`      an `AxisFilter::Shape`
/// `Reorders`   whether some frames are resampled height first
template <class Pixel, int Stored, int Channels, bool Mirrored, int Shape, bool Antialias,
          bool Alpha, bool Reorders>
struct FitForm {
  using Sample = typename Pixel::Sample;
  static constexpr int kChannels = Pixel::kChannels;
  static constexpr int kPixelBytes = Pixel::kBytes;
  static constexpr int kStoredPixelBytes = greatest(Stored, 1) * sizeof(Sample);
  /// From one tap of a row to the next, in samples.
  static constexpr int kTapStep = greatest(Stored, 1) * (Mirrored ? -1 : 1);
  static constexpr bool kAlpha = Alpha;
  static constexpr bool kMayGoHeightFirst = Reorders;

  static constexpr auto kShape = static_cast<AxisFilter::Shape>(Shape);
  static constexpr bool kIsOpenCv = kShape == AxisFilter::Shape::opencv_linear;
  /// Whether a result can have any number of taps.
  static constexpr bool kWidens = Antialias || kShape == AxisFilter::Shape::area;
  using Exact =
      ExactPass<Pixel, Alpha,
                kShape == AxisFilter::Shape::cubic || kShape == AxisFilter::Shape::lanczos>;
  using First = Either<kIsOpenCv, OpenCvPass<true>, Exact>;
  using Second = Either<kIsOpenCv, OpenCvPass<false>, Exact>;
  using Between = typename First::Out;

  static PIXFUSE_INLINE AxisFilter filter(const FitAxis& axis) {
    return {axis.source, axis.size, kShape, Antialias};
  }

  /// No result has more. Unlike `scalar::most_taps`, it takes no division.
  static PIXFUSE_INLINE int most_taps(const FitAxis& axis) {
    if (kIsOpenCv) return 2;
    if (filter(axis).picks() || axis.source == axis.size) return 1;
    if (!kWidens) return 2 * filter(axis).support() + 1;
    const bool by_area = kShape == AxisFilter::Shape::area;
    const double span = by_area ? axis.scale.step + 1 : 2 * axis.scale.radius;
    // Rounding moves each end of the span by far less than the margin.
    return least(static_cast<int>(span + 1.001), axis.source);
  }

  static PIXFUSE_INLINE FilterTaps taps(const FitAxis& axis, i64 index, bool is_vertical) {
    return {filter(axis), axis.scale, index, is_vertical};
  }

  /// As a `Remap` would, `nearest` and `floor` move samples as they are.
  static PIXFUSE_INLINE bool keeps(const FitAxis& axis) {
    return axis.source == axis.size || kShape == AxisFilter::Shape::nearest ||
           kShape == AxisFilter::Shape::floor;
  }

  /// In bytes, from the start of its pixel.
  static PIXFUSE_INLINE i64 channel_offset(const FitJob& job, int channel) {
    const int stored = Channels >> 4 * channel & 3;
    return Stored == 0 ? stored * job.plane_pitch : stored * i64{sizeof(Sample)};
  }
};

/// The tile holds `Width` by `Height` pixels from (`Left`, `Top`). `Left` and `Width` are multiples
/// of 4. The stage has `Bytes` of shared memory, and of those `BetweenBytes` for the samples
/// between its passes.
template <int Left, int Top, int Width, int Height, int BetweenBytes, int Bytes>
struct FitRoom {
  static constexpr int kLeft = Left;
  static constexpr int kTop = Top;
  static constexpr int kWidth = Width;
  static constexpr int kHeight = Height;
  static constexpr int kBetweenBytes = BetweenBytes;
  static constexpr int kBytes = Bytes;
  static constexpr int kColumnWeights = fit_weights_for(Width);
  static constexpr int kRowWeights = fit_weights_for(Height);
};

/// The taps of a column or row.
struct alignas(8) TapRun {
  int first;  ///< Among the samples that its pass reads.
  int count;
};

template <class Form, class Room>
struct FitShared {
  alignas(16) typename Form::Between between[Room::kBetweenBytes / sizeof(typename Form::Between)];
  alignas(16) i64 row_offsets[kFitRows];  ///< From `FitJob::first`, for each row of `between`.
  TapRun columns[Room::kWidth];           ///< These count from the start of the group.
  TapRun rows[Room::kHeight];
  int column_weights[Room::kColumnWeights];  ///< By tap, and then by column.
  int row_weights[Room::kRowWeights];
  FitJob job;
};

/// Whether the rows of a result lie so far apart that some between them need not be read.
PIXFUSE_INLINE bool skips_rows(const FitAxis& y) { return y.source > y.size * y.taps; }

/// Groups are as large as their weights and the samples between the passes allow.
template <class Form, class Room>
PIXFUSE_INLINE void choose_groups(FitAxis& x, FitAxis& y, bool is_height_first) {
  constexpr int kPixels = Room::kBetweenBytes / sizeof(typename Form::Between) / Form::kChannels;
  // Rounding may move a result's first tap by one.
  const auto results_within = [&](const FitAxis& axis, int samples) {
    const float more =
        static_cast<float>(samples - axis.taps - 1) / static_cast<float>(axis.scale.step);
    return samples <= axis.taps ? 0 : 1 + static_cast<int>(least(more, 1024.0F));
  };
  const auto samples_under = [&](const FitAxis& axis, int results) {
    return axis.taps + 2 + static_cast<int>(least((results - 1) * axis.scale.step, 1e6));
  };
  // Of `all` things that take so much each.
  const auto fitting = [](int all, int each, int room) {
    return static_cast<float>(all) * static_cast<float>(each) <= static_cast<float>(room)
               ? all
               : room / each;
  };
  const auto evenly = [](int all, int most) {
    if (all <= 2 * most) return all <= most ? all : divide_up(all, 2);
    return divide_up(all, divide_up(all, most));
  };

  const int all_columns = divide_up(x.end - (x.begin & -4), 4) * 4;
  const int all_rows = y.end - y.begin;
  int columns = fitting(all_columns, x.taps, Room::kColumnWeights);
  int rows = fitting(all_rows, y.taps, Room::kRowWeights);
  if (is_height_first) {
    columns = least(columns, greatest(results_within(x, kPixels / (2 * kFitBatch)), 4)) & -4;
    if (columns > 0) rows = fitting(rows, samples_under(x, columns), kPixels);
  } else {
    // Neighbouring groups both read the rows that they share, so a group is several results tall.
    const int wanted = skips_rows(y) ? y.taps : least(4 * y.taps, samples_under(y, all_rows));
    columns = fitting(columns, least(wanted + kFitBatch, kFitRows), kPixels) & -4;
    const int room = columns > 0 ? fitting(kFitRows, columns, kPixels) & -kFitBatch : 0;
    rows = skips_rows(y) ? fitting(rows, y.taps, room) : least(rows, results_within(y, room));
  }
  if (columns == 0 || rows == 0) return;
  x.at_once = 4 * evenly(all_columns / 4, columns / 4);
  y.at_once = evenly(all_rows, rows);
}

}  // namespace pixfuse::cuda::device
