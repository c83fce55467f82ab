// The time and memory of resampling.
#include <algorithm>

#include "cpu/stages/geometry/row_taps.hpp"
#include "cpu/stages/primitives.hpp"

namespace pixfuse::cpu {

Cost cost_of(const Resample& resample, const Node& /*node*/, const Format& input) {
  const auto stretch = [](const AxisFilter& axis) {
    return static_cast<double>(axis.source) / static_cast<double>(axis.size);
  };
  const auto taps = [&](const AxisFilter& axis) {
    using enum AxisFilter::Shape;
    const double lobes = axis.shape == lanczos ? 6 : (axis.shape == cubic ? 4 : 2);
    return axis.size == axis.source ? 0
                                    : lobes * (axis.antialias ? std::max(stretch(axis), 1.0) : 1);
  };
  const double bytes = sample_bytes(input.type);
  const double term = (input.type == Type::u8 ? 4 : 8) * (resample.weigh_alpha ? 4 : 1);
  const double rows = std::min(stretch(resample.y), std::max(taps(resample.y), 1.0));
  const double turning = 4 * bytes * (stretch(resample.x) + 1);
  return {rows * (turning + term * taps(resample.x)) + term * taps(resample.y),
          bytes * (kBundle * (stretch(resample.x) + 2) + taps(resample.y))};
}

PassMemory memory_of(const Resample& resample, const Extent& extent) {
  if (resample.x.shape == AxisFilter::Shape::opencv_linear) {
    return {real((resample.x.size + resample.y.size) * Index{sizeof(TapPair)}),
            extent.rows(5, std::max(extent.columns, extent.input_columns), 1) + kWindowBytes};
  }
  const double across = real(most_taps(resample.x));
  const double down = real(most_taps(resample.y));
  const double source_rows = real(resample.y.source);
  const double sample = extent.sample();
  // Sideways, the vertical stage comes first, and keeps rows as wide as the source's.
  const double kept =
      extent.orientation == Orientation::sideways ? extent.input_columns : extent.columns;
  const double bundle_rows =
      std::min<double>(kBundle, std::max(source_rows, real(resample.y.size)));
  double chain = 2 * sizeof(void*) * (source_rows + real(resample.y.size));
  if (resample.y.size != resample.y.source)
    chain += extent.rows(std::min(down + kBundle, source_rows), kept + kLeastRun, sample);
  if (resample.x.size != resample.x.source) {
    const double piece = std::min(extent.input_columns, 10 * across + 4 * kLeastRun + 1);
    chain += extent.rows(bundle_rows, extent.input_columns, sample) +
             extent.rows(kBundle, piece + 2 * extent.columns, sample) + 8 * extent.columns;
    // Zero weights may leave a footprint short, though not one of a great ratio.
    if (!resample.weigh_alpha && across <= 4 * RowTapsTable::kMostTaps) {
      const double channels = extent.input.channels;
      const double each = RowTapsTable::most_bytes(channels * extent.columns,
                                                   channels * extent.input_columns, across);
      chain += each + std::min<double>(each * (extent.strips - 1), RowTapsTable::kMostKeptBytes);
    }
  }
  return {real(table_bytes(resample)), chain + kWindowBytes};
}

}  // namespace pixfuse::cpu
