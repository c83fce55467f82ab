#include "primitives/resample.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "primitives/wording.hpp"

namespace pixfuse {

[[gnu::flatten]] const Footprint& Footprints::operator[](std::int64_t index) {
  const scalar::FilterTaps taps(filter_, scale_, index, /*is_vertical=*/false);
  std::vector<std::int32_t>& weights = latest_.weights;
  latest_.first = taps.first;
  weights.clear();
  weights.reserve(taps.count);
  const auto fill = [&](auto source) {
    for (int tap = 0; tap < taps.count; ++tap) {
      const int weight = source.next();
      if (weight != 0 || !weights.empty()) weights.push_back(weight);
      if (weights.empty()) ++latest_.first;
    }
  };
  type_ == Type::u8 ? fill(scalar::TapWeights<scalar::u8>(taps))
                    : fill(scalar::TapWeights<scalar::u16>(taps));
  while (weights.back() == 0) weights.pop_back();
  return latest_;
}

std::int64_t table_bytes(const Resample& resample) {
  constexpr std::int64_t kBytesPerResult = 24;      // where its weights are, and its samples
  constexpr std::int64_t kBytesPerTapInMaking = 8;  // its weight, and a copy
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
  return concat("resample: ",
                name_of(resample.x.shape, "linear", "cubic", "lanczos", "area", "OpenCV's linear",
                        "nearest", "floor", "OpenCV's nearest", "Pillow's nearest"),
                " to ", resample.x.size, 'x', resample.y.size, by_alpha(resample.weigh_alpha));
}

Traits traits_of(const Warp& warp, const Format& input) {
  Matrix motion;
  const bool is_known = !warp.open && scalar::invert(warp.projection.matrix, motion.data());
  return Traits::gather(with_size(input, warp.width, warp.height),
                        warp.projection.nearest ? Effect::moved : Effect::averaged,
                        is_known ? std::optional(motion) : std::nullopt, /*shift=*/std::nullopt)
      .from_memory();
}

std::string description_of(const Warp& warp) {
  return concat("remap: ", warp.projection.perspective ? "perspective" : "affine", " warp to ",
                warp.width, 'x', warp.height, by_alpha(warp.weigh_alpha));
}

}  // namespace pixfuse
