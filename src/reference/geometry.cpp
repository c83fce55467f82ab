#include <type_traits>

#include "primitives/types.hpp"
#include "reference/frame.hpp"

namespace pixfuse::reference {
namespace {

template <class T>
Frame resample_axis(const Frame& in, const AxisFilter& filter, bool across, bool weigh_alpha) {
  if (filter.size == filter.source) return in;
  using Sum = std::conditional_t<scalar::kIsReal<T>, double, Index>;
  Format format = in.format();
  (across ? format.width : format.height) = filter.size;
  std::vector<Footprint> footprints;
  for (Index i = 0; i < filter.size; ++i) footprints.push_back(footprint(filter, i, format.type));

  const auto sum_at = [&](Index x, Index y, int c) {
    const auto& [first, weights] = footprints[across ? x : y];
    Sum sum = 0;
    for (Index i = 0; i < std::ssize(weights); ++i) {
      sum += weights[i] *
             term_at<Sum>(in, across ? first + i : x, across ? y : first + i, c, {}, weigh_alpha);
    }
    return sum;
  };
  return {format, [&](Index x, Index y, int c) -> T {
            const Sum sum = sum_at(x, y, c);
            if (!weigh_alpha || c == in.last_channel()) return scalar::resampled<T>(sum);
            const Sum alpha = sum_at(x, y, in.last_channel());
            if constexpr (scalar::kIsReal<T>) {
              return static_cast<T>(scalar::real_weighted_colour(sum, alpha));
            } else {
              return scalar::weighted_colour<T>(sum, alpha);
            }
          }};
}

Frame resample_as_opencv(const Resample& resample, const Inputs& in) {
  using Passes = scalar::OpenCvPasses;
  const auto sum_of = [](const scalar::FilterTaps& taps, auto term) {
    scalar::TapWeights<scalar::u8> weights(taps);
    int sum = 0;
    for (Index i = 0; i < taps.count; ++i) sum += term(taps.first + i, weights.next());
    return sum;
  };
  return {in.output, [&](Index x, Index y, int c) {
            const auto row_term = [&](Index row, int row_weight) {
              const auto term = [&](Index column, int weight) {
                return weight *
                       term_at<int>(in.first, column, row, c, {BorderRule::replicate}, false);
              };
              return Passes::term(Passes::between(sum_of({resample.x, x}, term)), row_weight);
            };
            return Passes::result(sum_of({resample.y, y, /*is_vertical=*/true}, row_term));
          }};
}

template <class T>
float warped(const Warp& warp, const Frame& in, Index x, Index y, int c) {
  scalar::Between column{};
  scalar::Between row{};
  warp.projection.locate(static_cast<int>(x), static_cast<int>(y), column, row);
  const auto along = [&](int dy) {
    const auto tap = [&](int dx) {
      return term_at<float>(in, column.index + dx, row.index + dy, c, warp.border,
                            warp.weigh_alpha);
    };
    return scalar::interpolate<T>(tap(0), tap(1), column.fraction);
  };
  return scalar::interpolate<T>(along(0), along(1), row.fraction);
}

}  // namespace

Frame compute(const Remap& remap, const Inputs& in) {
  return {in.output, [&](Index x, Index y, int c) {
            return in.first.at(remap.x.source(x), remap.y.source(y), c, remap.border);
          }};
}

Frame compute(const Replane& /*replane*/, const Inputs& in) {
  return {in.output, [&](Index x, Index y, int c) { return in.first.at(x, y, c); }};
}

Frame compute(const Patches& patches, const Inputs& in) {
  return {in.output, [&](Index column, Index row, int /*c*/) {
            const auto origin = patches.origin(static_cast<int>(row));
            const auto offset = patches.offset(static_cast<int>(column));
            return in.first.at(origin.x + offset.x, origin.y + offset.y, offset.channel);
          }};
}

Frame compute(const Resample& resample, const Inputs& in) {
  if (resample.x.shape == AxisFilter::Shape::opencv_linear) return resample_as_opencv(resample, in);
  return with_sample(in.output.type, [&]<class T>(T) {
    const Frame between = resample_axis<T>(in.first, resample.x, true, resample.weigh_alpha);
    return resample_axis<T>(between, resample.y, false, resample.weigh_alpha);
  });
}

Frame compute(const Warp& warp, const Inputs& in) {
  const int last = in.first.last_channel();
  return with_sample(in.output.type, [&]<class T>(T) -> Frame {
    return {in.output, [&](Index x, Index y, int c) {
              float value = warped<T>(warp, in.first, x, y, c);
              if (warp.weigh_alpha && c != last) {
                value = scalar::real_weighted_colour(value, warped<T>(warp, in.first, x, y, last));
              }
              return scalar::to_sample<T>(value);
            }};
  });
}

}  // namespace pixfuse::reference
