// An affine or perspective warp, as the source of a pass.
//
// A load takes as long as it has stored rows to visit, so the lanes of a warp follow a stored row
// through their strip, which is 32 pixels square. Each lane keeps to one column, and they start at
// different heights and wrap around. Where the stored rows are steep, a lane keeps to one row.
//
//     lane   0 1 2 3 4 5 6 7
//            0 0 3 3 2 2 1 1      the turn in which each pixel is made,
//            1 1 0 0 3 3 2 2      for 4 turns and a slope of one half
//            2 2 1 1 0 0 3 3
//            3 3 2 2 1 1 0 0
//
// A place is defined in doubles, at which most GPUs are slow. So an affine warp that takes the
// nearest pixel, or blends bytes, first steps through a strip in fixed point. It then makes again
// the few pixels that are closer to another result than the error of that.
#pragma once

#include "cuda/kernels/sampler.hpp"

namespace pixfuse::cuda::device {

/// Whether a warp's course is tame, if that is known when it is compiled.
enum class Tame { no, yes, perhaps };

/// `Tameness` is a `Tame`.
template <class Strips, int Slot, class Pixel, bool Nearest, bool Alpha, Tame Tameness>
struct Warp : WarpData {
  template <class Out>
  PIXFUSE_INLINE void run(const Block& block, const WarpCourse& course, Out out) const {
    using T = typename Pixel::Sample;
    const Sampler<Pixel, Nearest, Alpha> sampler(block.stored(Slot), source);
    Projection projection = course.projection;
    projection.nearest = Nearest;
    const bool is_tame = Tameness == Tame::perhaps ? course.is_tame : Tameness == Tame::yes;
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index() / kLanes; strip < Strips::kCount; strip += kWarps) {
      const int left = block.left + Pixel::pixel_at(Strips::x(strip));
      const int top = block.top + Strips::y(strip);
      const bool is_steep = course.rows.is_steep != 0;  // read for each strip, to save registers
      const int slope = course.rows.slope;
      const auto results = out.from(Strips::x(strip), Strips::y(strip));
      const auto place = [&](int x, int y) {
        return locate(projection, is_tame, left + x, top + y);
      };
      const auto result = [&](int x, int y) {
        return &results.template at<T>(x * Pixel::kBytes, y);
      };

      u32 turns_left = ~0U;
      if (is_tame) {
        // The corners of a strip are its extremes. Four lanes look at one each, and the next four
        // at the middle.
        const int index = thread_index();
        const bool is_corner = !kMayBeRough || (index & 4) == 0;
        const Place mine = place(is_corner ? index % 2 * (kLanes - 1) : kMiddle,
                                 is_corner ? index / 2 % 2 * (kLanes - 1) : kMiddle);
        const bool is_inside =
            all_lanes(sampler.is_inside(mine, kMayBeRough && !course.rough.is_exact ? 1 : 0));
        // Between integer fills, the fractions make no difference.
        if (!kIsReal<T> && !is_inside &&
            all_lanes(common_to_corners(sampler.sides_passed(mine)) != 0)) {
          for_each_pixel<1>(false, slope,
                            [&](int x, int y) { sampler.take_fill({}, result(x, y)); });
          continue;
        }
        if constexpr (kMayBeRough) {
          if (course.rough.fits && sampler.has_short_pitch()) {
            const Place middle{of_lane(mine.column, ~index & 4), of_lane(mine.row, ~index & 4)};
            turns_left =
                go_roughly(sampler, course.rough, middle, is_inside, is_steep, slope, result);
          }
        } else if (is_inside) {
          const auto take = [&](int x, int y) { sampler.take_inside(place(x, y), result(x, y)); };
          is_steep ? for_each_pixel<4>(true, slope, take) : for_each_pixel<4>(false, slope, take);
          continue;
        }
      }
      PIXFUSE_KEEP_LOOP
      while (turns_left != 0) {
        const int turn = leading_zeros(turns_left);
        turns_left ^= kSignBit >> turn;
        const int along = along_in(turn, slope);
        const int lane = thread_index() % kLanes;
        const int x = is_steep ? along : lane;
        const int y = is_steep ? lane : along;
        sampler.take_anywhere(place(x, y), result(x, y));
      }
    }
  }

 private:
  static constexpr bool kMayBeRough = Nearest || (sizeof(typename Pixel::Sample) == 1 && !Alpha);
  static constexpr int kMiddle = kLanes / 2;

  /// Gives a bit for each turn whose pixel is in doubt, from the highest down.
  template <class Source, class Result>
  static PIXFUSE_INLINE u32 go_roughly(const Source& sampler, const RoughCourse& course,
                                       const Place& middle, bool is_inside, bool is_steep,
                                       int slope, Result result) {
    constexpr int kBits = RoughCourse::kFractionBits;
    const u32 error = course.is_exact ? 0 : RoughCourse::kMostError;
    // From an error along each axis, and with room for the roundings of both ways to blend.
    const float surely_nearest = 0.5F - static_cast<float>(error) * (600.0F / (1 << kBits));
    const int lane = thread_index() % kLanes;
    u32 starts[2];
    u32 steps[2];
    PIXFUSE_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      const u32 across = course.steps[axis][0];
      const u32 down = course.steps[axis][1];
      steps[axis] = is_steep ? across : down;
      starts[axis] =
          nearest_whole((axis == 0 ? middle.column : middle.row).fraction * (1 << kBits)) +
          (Nearest ? error : 0) + (lane - kMiddle) * (is_steep ? down : across) -
          kMiddle * steps[axis];
    }
    auto* const first = result(is_steep ? 0 : lane, is_steep ? lane : 0);
    const int stride = is_steep ? result(1, 0) - result(0, 0) : result(0, 1) - result(0, 0);

    u32 doubts = 0;
    const auto take = [&](bool inside, int along) {
      const u32 x = starts[0] + along * steps[0];
      const u32 y = starts[1] + along * steps[1];
      const float rounding = sampler.take_roughly(middle, x, y, inside, first + along * stride);
      const bool is_doubtful = Nearest ? least(x % (1 << kBits), y % (1 << kBits)) < 2 * error
                                       : rounding > surely_nearest;
      doubts = 2 * doubts + (is_doubtful ? 1 : 0);
    };
    if (is_inside) {
      for_each_turn<4>(slope, [&](int along) { take(true, along); });
    } else {
      for_each_turn<1>(slope, [&](int along) { take(false, along); });
    }
    return doubts;
  }

  static PIXFUSE_INLINE Between of_lane(Between mine, u32 distance) {
    return {static_cast<int>(exchange(mine.index, distance)),
            float_of(exchange(bits_of(mine.fraction), distance))};
  }

  /// How far along its column or row a lane is, in the order that the top of this file draws.
  static PIXFUSE_INLINE int along_in(int turn, int slope) {
    const int lane = thread_index() % kLanes;
    return (((lane * slope + 128) >> 8) + turn) & (kLanes - 1);
  }

  template <int Together, class Visit>
  static PIXFUSE_INLINE void for_each_turn(int slope, Visit visit) {
    PIXFUSE_KEEP_LOOP
    for (int turn = 0; turn < kLanes; turn += Together) {
      PIXFUSE_UNROLL
      for (int i = 0; i < Together; ++i) visit(along_in(turn + i, slope));
    }
  }

  template <int Together, class Visit>
  static PIXFUSE_INLINE void for_each_pixel(bool steep, int slope, Visit visit) {
    const int lane = thread_index() % kLanes;
    for_each_turn<Together>(slope,
                            [&](int along) { visit(steep ? along : lane, steep ? lane : along); });
  }

  static PIXFUSE_INLINE bool all_lanes(bool holds) { return warp_max(holds ? 0 : 1) == 0; }

  static PIXFUSE_INLINE u32 common_to_corners(u32 bits) {
    bits &= exchange(bits, 1);
    return bits & exchange(bits, 2);
  }

  static PIXFUSE_INLINE Place locate(const Projection& projection, bool is_tame, int x, int y) {
    Place place;
    if (is_tame) {
      place = {split(projection.line(0, exactly(x), exactly(y))),
               split(projection.line(1, exactly(x), exactly(y)))};
    } else {
      projection.locate(x, y, place.column, place.row);
    }
    return place;
  }

  /// As a cast, which takes the slow unit.
  static PIXFUSE_INLINE double exactly(int value) {
    constexpr double kOffset = 0x1p52 + 0x1p31;
    return double_of(bits_of(0x1p52) | (static_cast<u32>(value) ^ kSignBit)) - kOffset;
  }

  static PIXFUSE_INLINE Between split(double position) {
    double rest = 0;
    const int index = floor_and_rest(Nearest ? position + 0.5 : position, rest);
    return {index, static_cast<float>(rest)};
  }
};

/// For open numbers. One thread works out the frame's course, in the stage's scratch memory.
/// `Nearest` says that every frame's is.
template <class Strips, int Slot, class Pixel, bool Nearest, bool Alpha>
struct OpenWarp : WarpData {
  /// `numbers(values)` fills in those of the warping.
  template <class Numbers, class Scratch, class Out>
  PIXFUSE_INLINE void run(const Block& block, const Warping& warping, Numbers numbers,
                          Sides overhang, Scratch scratch, Out out) const {
    WarpCourse& course = *scratch.template as<WarpCourse>();
    if (thread_index() == 0) {
      double values[Warping::kMostNumbers] = {};
      numbers(values);
      Projection projection{};
      warping.project(values, projection);
      course = WarpCourse::of(projection, warping.result, overhang);
    }
    sync_block();
    if (course.keeps_axes) {
      move(block, course.projection, out);
    } else if (Nearest || course.projection.nearest) {
      Warp<Strips, Slot, Pixel, true, false, Tame::perhaps>{*this}.run(block, course, out);
    } else if constexpr (!Nearest) {
      Warp<Strips, Slot, Pixel, false, Alpha, Tame::perhaps>{*this}.run(block, course, out);
    }
  }

 private:
  /// For a shift or a flip of whole pixels. A lane keeps to one column, and loads several rows at
  /// once.
  template <class Out>
  PIXFUSE_INLINE void move(const Block& block, const Projection& projection, Out out) const {
    using T = typename Pixel::Sample;
    constexpr int kAtOnce = 8;
    const Stored image = block.stored(Slot);
    const auto entry = [&](int i) { return static_cast<int>(projection.matrix[i]); };
    const int lane = thread_index() % kLanes;
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index() / kLanes; strip < Strips::kCount; strip += kWarps) {
      const int x = block.left + Pixel::pixel_at(Strips::x(strip)) + lane;
      const int column = fold(source.edge, entry(0) * x + entry(2), source.width);
      // Each lane finds one of the strip's rows.
      const int my_row = fold(
          source.edge, entry(4) * (block.top + Strips::y(strip) + lane) + entry(5), source.height);
      PIXFUSE_KEEP_LOOP
      for (int first = 0; first < kLanes; first += kAtOnce) {
        T samples[kAtOnce][Pixel::kChannels];
        PIXFUSE_UNROLL
        for (int y = 0; y < kAtOnce; ++y) {
          const auto row = static_cast<int>(exchange(my_row, lane ^ (first + y)));
          const T* pixel =
              image.row<const T>(greatest(row, 0)) + greatest(column, 0) * i64{Pixel::kChannels};
          PIXFUSE_UNROLL
          for (int c = 0; c < Pixel::kChannels; ++c)
            samples[y][c] = (row | column) < 0 ? static_cast<T>(source.fill[c]) : load(pixel + c);
        }
        const auto results =
            out.from(Strips::x(strip) + lane * Pixel::kBytes, Strips::y(strip) + first);
        PIXFUSE_UNROLL
        for (int i = 0; i < kAtOnce * Pixel::kChannels; ++i) {
          const int c = i % Pixel::kChannels;
          results.template at<T>(c * sizeof(T), i / Pixel::kChannels) =
              samples[i / Pixel::kChannels][c];
        }
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
