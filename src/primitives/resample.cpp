#include "primitives/resample.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/fail.hpp"
#include "core/numbers.hpp"
#include "primitives/wording.hpp"

namespace pixfuse {
namespace {

using Shape = AxisFilter::Shape;

double sinc(double x) {
  const double angle = x * std::numbers::pi;
  return x == 0 ? 1 : std::sin(angle) / angle;
}

int support(Shape shape) { return shape == Shape::lanczos ? 3 : (shape == Shape::cubic ? 2 : 1); }

double height_at(Shape shape, double x) {
  const double distance = std::abs(x);
  if (distance >= support(shape)) return 0;
  if (shape == Shape::linear) return 1 - distance;
  if (shape == Shape::lanczos) return sinc(x) * sinc(x / 3);
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  return (((distance - 5) * distance + 8) * distance - 4) * -0.5;
}

struct Heights {
  std::int64_t first = 0;
  std::vector<double> values;
};

/// In units of `1 / size` of a source sample, so that they are whole.
Heights covered_areas(const AxisFilter& filter, std::int64_t index) {
  const std::int64_t begin = index * filter.source;
  const std::int64_t end = begin + filter.source;
  Heights heights{begin / filter.size, {}};
  heights.values.reserve(most_taps(filter));
  for (std::int64_t j = heights.first; j < ceil_div(end, filter.size); ++j) {
    heights.values.push_back(static_cast<double>(std::min(end, (j + 1) * filter.size) -
                                                 std::max(begin, j * filter.size)));
  }
  return heights;
}

Heights filter_heights(const AxisFilter& filter, std::int64_t index) {
  const double step = static_cast<double>(filter.source) / static_cast<double>(filter.size);
  const double width = filter.antialias ? std::max(step, 1.0) : 1.0;
  const double centre = (static_cast<double>(index) + 0.5) * step;
  const auto bound = [&](double side) {
    const double position = std::floor(centre + side * support(filter.shape) * width + 0.5);
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(position), 0, filter.source);
  };
  Heights heights{bound(-1), {}};
  heights.values.reserve(most_taps(filter));
  for (std::int64_t j = heights.first, end = bound(1); j < end; ++j) {
    const double distance = static_cast<double>(j) - centre + 0.5;
    heights.values.push_back(height_at(filter.shape, distance * (1 / width)));
  }
  return heights;
}

/// Rounds the running sum instead of each weight, so that they add up to exactly `one`.
std::vector<std::int32_t> carry_errors(const std::vector<double>& heights, double total,
                                       double one) {
  std::vector<std::int32_t> weights;
  weights.reserve(heights.size());
  double so_far = 0;
  std::int64_t given = 0;
  for (const double height : heights) {
    so_far += height;
    const std::int64_t due = std::llround(so_far / total * one);
    weights.push_back(static_cast<std::int32_t>(due - given));
    given = due;
  }
  return weights;
}

/// `u8` rounds each weight alone, as Pillow does, unless thousands of such errors would add up to
/// change a flat image.
std::vector<std::int32_t> quantise(const std::vector<double>& heights, Type type) {
  const double total = std::accumulate(heights.begin(), heights.end(), 0.0);
  if (type != Type::u8) return carry_errors(heights, total, 1 << scalar::kWeightBits<scalar::u16>);

  constexpr int kOne = 1 << scalar::kWeightBits<scalar::u8>;
  std::vector<std::int32_t> weights;
  weights.reserve(heights.size());
  std::int64_t excess = -kOne;
  for (const double height : heights) {
    excess += weights.emplace_back(static_cast<std::int32_t>(std::lround(height / total * kOne)));
  }
  return 255 * std::abs(excess) < kOne / 2 ? weights : carry_errors(heights, total, kOne);
}

}  // namespace

Footprint footprint(const AxisFilter& filter, std::int64_t index, Type type) {
  const bool by_area = filter.shape == Shape::area || filter.size == filter.source;
  const Heights heights = by_area ? covered_areas(filter, index) : filter_heights(filter, index);
  const std::vector<std::int32_t> weights = quantise(heights.values, type);
  const auto counts = [](std::int32_t weight) { return weight != 0; };
  const auto begin = std::find_if(weights.begin(), weights.end(), counts);
  const auto end = std::find_if(weights.rbegin(), weights.rend(), counts).base();
  return {heights.first + (begin - weights.begin()), {begin, end}};
}

std::int64_t most_taps(const AxisFilter& filter) {
  const bool by_area = filter.shape == Shape::area;
  const std::int64_t widths = by_area ? 1 : 2 * support(filter.shape);
  const bool widens = (by_area || filter.antialias) && filter.source > filter.size;
  const std::int64_t span = widens ? ceil_div(widths * filter.source, filter.size) : widths;
  return std::min(span + 1, filter.source);
}

std::int64_t table_bytes(const Resample& resample) {
  constexpr std::int64_t kBytesPerResult = 24;       // where its weights are, and its samples
  constexpr std::int64_t kBytesPerTapInMaking = 16;  // a height, and two tries at its weight
  std::int64_t bytes = 0;
  for (const AxisFilter& axis : {resample.x, resample.y}) {
    if (axis.size == axis.source) continue;
    const std::int64_t taps = most_taps(axis);
    bytes += axis.size * (kBytesPerResult + taps * std::int64_t{sizeof(std::int32_t)}) +
             taps * kBytesPerTapInMaking;
  }
  return bytes;
}

Traits traits_of(const Resample& resample, const Format& input) {
  const Matrix motion = matrix_of(AxisMotion::stretching(resample.x.source, resample.x.size),
                                  AxisMotion::stretching(resample.y.source, resample.y.size));
  return Traits::gather(with_size(input, resample.x.size, resample.y.size), Effect::averaged,
                        motion, /*shift=*/std::nullopt);
}

std::string description_of(const Resample& resample) {
  return concat("resample: ", name_of(resample.x.shape, "linear", "cubic", "lanczos", "area"),
                " to ", resample.x.size, 'x', resample.y.size, by_alpha(resample.weigh_alpha));
}

Traits traits_of(const Warp& warp, const Format& input) {
  Matrix to_source;
  std::ranges::copy(warp.projection.matrix, to_source.begin());
  return Traits::gather(with_size(input, warp.width, warp.height),
                        warp.projection.nearest ? Effect::moved : Effect::averaged,
                        inverse(to_source), /*shift=*/std::nullopt);
}

std::string description_of(const Warp& warp) {
  return concat("remap: ", warp.projection.perspective ? "perspective" : "affine", " warp to ",
                warp.width, 'x', warp.height, by_alpha(warp.weigh_alpha));
}

}  // namespace pixfuse
