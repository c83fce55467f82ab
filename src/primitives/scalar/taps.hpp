// The samples and weights that make one result of a resampling. The host fills tables with them,
// and a GPU works them out where it uses them.
#pragma once

#include "primitives/scalar/blends.hpp"
#include "primitives/scalar/functions.hpp"

namespace pixfuse::scalar {

/// Takes one axis from `source` samples to `size`.
struct AxisFilter {
  enum class Shape {
    linear,
    cubic,
    lanczos,
    area,
    /// Two taps with 11 fraction bits, which go through `OpenCvPasses`. Only for `u8`.
    opencv_linear,
    // These pick one sample.
    nearest,         ///< `(2 i + 1) source / (2 size)`, exactly.
    floor,           ///< `i source / size`, exactly.
    opencv_nearest,  ///< The same in doubles.
    pillow_nearest,  ///< As `nearest`, by a running sum of doubles.
  };

  i64 source = 0;
  i64 size = 0;
  Shape shape = Shape::linear;
  bool antialias = true;  ///< Whether the filter widens when the axis shrinks.

  [[nodiscard]] constexpr bool picks() const { return shape >= Shape::nearest; }
  /// The filter's radius, in samples of whichever image has the larger ones.
  [[nodiscard]] constexpr int support() const {
    return shape == Shape::lanczos ? 3 : (shape == Shape::cubic ? 2 : 1);
  }
};

/// No result has more.
constexpr i64 most_taps(const AxisFilter& filter) {
  if (filter.shape == AxisFilter::Shape::opencv_linear) return 2;
  if (filter.picks() || filter.size == filter.source) return 1;
  const bool by_area = filter.shape == AxisFilter::Shape::area;
  const i64 widths = by_area ? 1 : 2 * filter.support();
  const bool widens = (by_area || filter.antialias) && filter.source > filter.size;
  const i64 span = widens ? (widths * filter.source + filter.size - 1) / filter.size : widths;
  return least(span + 1, filter.source);
}

/// `sin(pi x) / (pi x)`, for `x` within 3 of 0.
inline double sinc(double x) { return x == 0 ? 1 : sine_of(x * kPi) / (x * kPi); }

/// `step / 2`, with `step` added to it `count` times, and rounded each time. Between two powers of
/// 2 all but the first of those additions add the same amount, so they are done at once.
inline double running_sum(double step, i64 count) {
  double sum = step * 0.5;
  for (int since_jump = 0; count > 0; --count) {
    const double before = sum;
    sum += step;
    since_jump = bits_of(sum) >> 52 == bits_of(before) >> 52 ? since_jump + 1 : 0;
    if (since_jump < 2) continue;
    const double next_power = double_of(((bits_of(sum) >> 52) + 1) << 52);
    const double room = (next_power - sum) / (sum - before);
    const i64 more = clamped<i64>(static_cast<i64>(room) - 2, 0, count - 1);
    sum += static_cast<double>(more) * (sum - before);
    count -= more;
  }
  return sum;
}

/// What all the results of an axis share, so that each takes no division.
struct AxisScale {
  static AxisScale of(const AxisFilter& filter) {
    const auto source = static_cast<double>(filter.source);
    const auto size = static_cast<double>(filter.size);
    const bool as_opencv = filter.shape == AxisFilter::Shape::opencv_linear ||
                           filter.shape == AxisFilter::Shape::opencv_nearest;
    const double step = as_opencv ? 1 / (size / source) : source / size;
    const double width = filter.antialias ? greatest(step, 1.0) : 1.0;
    return {step, filter.support() * width, 1 / width};
  }

  double step;        ///< From one result to the next, in samples.
  double radius;      ///< Of the filter, in samples.
  double per_sample;  ///< How far the filter's argument moves from one sample to the next.
};

/// The samples of one result. Some at either end may turn out to weigh 0.
class FilterTaps {
 public:
  using Shape = AxisFilter::Shape;

  /// Only `opencv_linear` tells the axes apart. Down the image, it keeps two taps beyond the
  /// centres of the first and last rows. One of them is then outside, and stands for the other.
  FilterTaps(const AxisFilter& filter, const AxisScale& scale, i64 index, bool is_vertical)
      : filter_(filter), index_(index), per_sample_(scale.per_sample) {
    centre_ = (static_cast<double>(index) + 0.5) * scale.step;
    if (filter.shape == Shape::opencv_linear) {
      place_as_opencv(is_vertical);
    } else if (filter.size == filter.source) {
      first = static_cast<int>(index);
    } else if (filter.picks()) {
      first = static_cast<int>(picked(scale.step));
    } else if (filter.shape == Shape::area) {
      first = static_cast<int>(index * filter.source / filter.size);
      count = static_cast<int>(((index + 1) * filter.source - 1) / filter.size) + 1 - first;
    } else {
      const auto bound = [&](double place) {
        // NOLINTNEXTLINE(bugprone-incorrect-roundings): Pillow rounds so.
        return clamped(static_cast<int>(place + 0.5), 0, static_cast<int>(filter.source));
      };
      first = bound(centre_ - scale.radius);
      count = bound(centre_ + scale.radius) - first;
    }
  }

  FilterTaps(const AxisFilter& filter, i64 index, bool is_vertical = false)
      : FilterTaps(filter, AxisScale::of(filter), index, is_vertical) {}

  /// The weight of sample `first + tap`, before they are made to add up to one.
  [[nodiscard]] double height(int tap) const {
    if (filter_.shape == Shape::opencv_linear) return tap == 0 ? 1 - fraction_ : fraction_;
    if (filter_.picks()) return 1;
    const int sample = first + tap;
    if (filter_.shape == Shape::area) {  // in units of `1 / size` of a sample, so that it is whole
      return static_cast<double>(least((index_ + 1) * filter_.source, (sample + 1) * filter_.size) -
                                 greatest(index_ * filter_.source, sample * filter_.size));
    }
    const double x = (sample - centre_ + 0.5) * per_sample_;
    const double distance = greatest(x, -x);
    if (filter_.shape == Shape::linear) return greatest(1 - distance, 0.0);
    if (distance >= filter_.support()) return 0;
    if (filter_.shape == Shape::lanczos) return sinc(x) * sinc(x / 3);
    if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
    return (((distance - 5) * distance + 8) * distance - 4) * -0.5;
  }

  [[nodiscard]] Shape shape() const { return filter_.shape; }

  int first = 0;
  int count = 1;

 private:
  [[nodiscard]] i64 picked(double step) const {
    if (filter_.shape == Shape::nearest)
      return (2 * index_ + 1) * filter_.source / (2 * filter_.size);
    if (filter_.shape == Shape::floor) return index_ * filter_.source / filter_.size;
    const double place = filter_.shape == Shape::opencv_nearest ? static_cast<double>(index_) * step
                                                                : running_sum(step, index_);
    return least(static_cast<i64>(place), filter_.source - 1);
  }

  void place_as_opencv(bool is_vertical) {
    const auto place = static_cast<float>(centre_ - 0.5);
    const int last = static_cast<int>(filter_.source) - 1;
    first = static_cast<int>(round_down(place));
    if (is_vertical || (first >= 0 && first < last)) {
      fraction_ = place - round_down(place);
      count = 2;
    } else {
      first = clamped(first, 0, last);
    }
  }

  AxisFilter filter_;
  i64 index_;
  double per_sample_;
  double centre_;
  float fraction_ = 0;
};

/// Gives the weights of some taps in turn, with `kWeightBits<T>` fraction bits.
///
/// `u8` rounds each weight alone, as Pillow does, unless thousands of such errors would add up to
/// change a flat image. Otherwise the running sum is rounded, so that they add up to exactly one.
template <class T>
class TapWeights {
 public:
  explicit TapWeights(const FilterTaps& taps) : taps_(taps) {
    if (taps.shape() == FilterTaps::Shape::opencv_linear) return;
    for (int tap = 0; tap < taps.count; ++tap) total_ += taps.height(tap);
    // Each is off by at most a half, and an excess under `kOne / 2 / 255` does no harm.
    if (!kSame<T, u8> || taps.count < kOne / 256) return;
    i64 excess = -kOne;
    for (int tap = 0; tap < taps.count; ++tap) excess += share(taps.height(tap));
    carries_errors_ = 255 * magnitude(excess) >= kOne / 2;
  }

  int next() {
    const double height = taps_.height(tap_++);
    if (taps_.shape() == FilterTaps::Shape::opencv_linear)
      return static_cast<int>(round_half_even(height * 2048));
    if (!carries_errors_) return share(height);
    so_far_ += height;
    const int before = given_;
    given_ = share(so_far_);
    return given_ - before;
  }

 private:
  static constexpr int kOne = 1 << kWeightBits<T>;

  [[nodiscard]] int share(double height) const {
    return round_half_away<int>(height / total_ * kOne);
  }

  FilterTaps taps_;
  double total_ = 0;
  bool carries_errors_ = !kSame<T, u8>;
  int tap_ = 0;
  double so_far_ = 0;
  int given_ = 0;
};

/// What `cv2.resize` does with the weights of `opencv_linear`: along the rows to 15 bits, and then
/// down the columns, where each product is cut short.
struct OpenCvPasses {
  static constexpr u16 between(int sum) { return static_cast<u16>(sum >> 4); }
  static constexpr int term(u16 sample, int weight) { return sample * weight >> 16; }
  static constexpr u8 result(int sum) { return static_cast<u8>((sum + 2) >> 2); }
};

}  // namespace pixfuse::scalar
