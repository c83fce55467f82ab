// The primitives that make pixels between those of their input.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pixfuse/format.hpp"
#include "primitives/border.hpp"
#include "primitives/number.hpp"
#include "primitives/scalar/taps.hpp"
#include "primitives/scalar/warping.hpp"
#include "primitives/traits.hpp"

namespace pixfuse {

using scalar::AxisFilter;

/// The samples that make one result, which are all inside the image, and their weights. Those have
/// `scalar::kWeightBits` fraction bits, and the first and last are not 0.
struct Footprint {
  std::int64_t first = 0;
  std::vector<std::int32_t> weights;
};

/// Gives those of one axis, one after another in the same memory. Not for `opencv_linear`.
class Footprints {
 public:
  Footprints(const AxisFilter& filter, Type type)
      : filter_(filter), scale_(scalar::AxisScale::of(filter)), type_(type) {}

  const Footprint& operator[](std::int64_t index);

 private:
  AxisFilter filter_;
  scalar::AxisScale scale_;
  Type type_;
  Footprint latest_;
};

inline Footprint footprint(const AxisFilter& filter, std::int64_t index, Type type) {
  return Footprints(filter, type)[index];
}

/// Along the rows, then down the columns. Each pass ends in `scalar::resampled`, or for the colours
/// of an image with alpha in `scalar::weighted_colour`. An axis that keeps its size is skipped.
/// `opencv_linear` has passes of its own.
struct Resample {
  AxisFilter x;
  AxisFilter y;
  bool weigh_alpha = false;
};

/// The most bytes that a table of all its footprints takes while it is made.
std::int64_t table_bytes(const Resample& resample);

/// Each of the four taps outside the image takes the border's value. The samples are floats, or
/// `colour * alpha` in single precision, and the result goes through `scalar::to_sample`.
struct Warp {
  scalar::Projection projection;
  std::int64_t width = 0;  ///< Of the result.
  std::int64_t height = 0;
  Border border;             ///< Never `shrink`.
  bool weigh_alpha = false;  ///< Never with `projection.nearest`.

  struct Open {
    scalar::Warping warping;
    std::vector<Number> numbers;
  };
  /// Gives each frame its own projection. That above then only says what all of them have.
  std::optional<Open> open = {};
};

Traits traits_of(const Resample& resample, const Format& input);
std::string description_of(const Resample& resample);
Traits traits_of(const Warp& warp, const Format& input);
std::string description_of(const Warp& warp);

}  // namespace pixfuse
