// A source that crops, flips, resamples and pads a frame of any size, with no table from the host.
//
// One thread finds where the block's frame lies, and how it is placed. The block then takes its
// part of the result in groups of columns and rows: in one group, unless the frame shrinks very
// much. For each group, a thread for each column and row works out its weights, the first pass goes
// from device memory to shared memory, and the second from there to the tile.
#pragma once

#include "cuda/kernels/fit_passes.hpp"
#include "cuda/kernels/sources.hpp"

namespace pixfuse::cuda::device {

/// `Form` is a `FitForm`, and `Room` a `FitRoom`.
template <class Form, class Room>
struct Fit : FitData {
  template <class Source, class Scale, class Scratch, class Out>
  PIXFUSE_INLINE void run(const Block& block, const Source& source, Scale scale, Scratch scratch,
                          Out out) const {
    static_assert(sizeof(Shared) <= Room::kBytes);
    Shared& shared = *scratch.template as<Shared>();
    if (thread_index() == 0)
      plan(block, source.frame(block, Form::kStoredPixelBytes), scale(), shared.job);
    sync_block();
    const FitJob& job = shared.job;
    const FitPasses<Form, Room, Out> passes{shared, out};
    if constexpr (Form::kWidens) {
      if (job.x.at_once == 0 && job.x.begin < job.x.end) passes.resample_singly();
    }
    PIXFUSE_KEEP_LOOP
    for (int x = job.x.begin & -4; job.x.at_once > 0 && x < job.x.end; x += job.x.at_once) {
      PIXFUSE_KEEP_LOOP
      for (int y = job.y.begin; y < job.y.end; y += job.y.at_once) passes.resample_group(x, y);
    }
    if (job.has_margins) fill_margins(job, out);
  }

 private:
  using Shared = FitShared<Form, Room>;
  using T = typename Form::Sample;

  /// `origin` is where the block's part starts in the result, and `length` how long it is.
  static PIXFUSE_INLINE FitAxis axis_of(const AxisPlacement& placed, int origin, int length) {
    const AxisView& view = placed.result;
    return {static_cast<int>(placed.source.part.length),
            placed.size,
            view.part.start + origin * view.part.step,
            view.part.step,
            static_cast<int>(clamped<i64>(view.begin - origin, 0, length)),
            static_cast<int>(clamped<i64>(view.end - origin, 0, length))};
  }

  PIXFUSE_INLINE void plan(const Block& block, const SourceFrame& frame, double scale,
                           FitJob& job) const {
    job = {};
    job.has_margins = true;
    if (frame.width == 0) return;
    const FramePlacement placed = fitting.place({frame.width, frame.height}, scale);
    FitAxis x = axis_of(placed.x, block.left + Room::kLeft, Room::kWidth);
    FitAxis y = axis_of(placed.y, block.top + Room::kTop, Room::kHeight);
    if (x.begin == x.end || y.begin == y.end) return;

    const auto inside = [](int from, int end) { return end - greatest(from, 0); };
    const int columns = inside(block.left + Room::kLeft,
                               least(block.left + Room::kLeft + Room::kWidth, block.width));
    const int rows =
        inside(block.top + Room::kTop, least(block.top + Room::kTop + Room::kHeight, block.height));
    job.has_margins = x.end - x.begin < columns || y.end - y.begin < rows;
    job.first = frame.data + placed.y.source.part.start * frame.pitch +
                placed.x.source.part.start * Form::kStoredPixelBytes;
    job.pitch = frame.pitch * placed.y.source.part.step;
    job.plane_pitch = frame.plane_pitch;
    job.is_height_first = Form::kMayGoHeightFirst && placed.is_height_first;
    x.scale = AxisScale::of(Form::filter(x));
    y.scale = AxisScale::of(Form::filter(y));
    x.taps = Form::most_taps(x);
    y.taps = Form::most_taps(y);
    choose_groups<Form, Room>(x, y, job.is_height_first);
    job.x = x;
    job.y = y;
  }

  template <class Out>
  PIXFUSE_INLINE void fill_margins(const FitJob& job, Out out) const {
    using Bits = Either<sizeof(T) == 4, u32, T>;
    sync_block();  // the second pass may have stored past the image's ends
    PIXFUSE_KEEP_LOOP
    for (u32 i = thread_index(); i < Room::kWidth * Room::kHeight; i += kThreads) {
      const int x = i % Room::kWidth;
      const int y = i / Room::kWidth;
      if (job.x.shows(x) && job.y.shows(y)) continue;
      const auto pixel = out.from((Room::kLeft + x) * Form::kPixelBytes, Room::kTop + y);
      PIXFUSE_UNROLL
      for (int c = 0; c < Form::kChannels; ++c)
        pixel.template at<Bits>(c * sizeof(T), 0) = reinterpret_cast<const Bits*>(fill)[c];
    }
  }
};

}  // namespace pixfuse::cuda::device
