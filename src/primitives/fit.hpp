// The first primitive of a graph that serves frames of any size.
#pragma once

#include <array>
#include <string>

#include "primitives/resample.hpp"
#include "primitives/scalar/fitting.hpp"

namespace pixfuse {

/// Picks channels, crops, flips, resamples and pads each frame, with the bytes that
/// `Pick`, `Remap` and `Resample` would give for a frame of its size.
///
/// Only a GPU has it, since only there does planning for each size cost more than the work. It
/// reads the graph's input, which counts as 1x1, from `CheckedCall::sources`.
struct Fit {
  scalar::Fitting fitting = {};
  AxisFilter::Shape shape = AxisFilter::Shape::nearest;
  bool antialias = false;
  bool weigh_alpha = false;
  std::array<int, kMaxChannels> channels = {0, 1, 2, 3};  ///< Of the input, for each of its own.
  Pixel fill = {};
  /// Whether a frame can have a size for which the placement is not allowed.
  bool may_refuse = false;
  /// Otherwise each frame's result has its own size, and only points follow.
  bool has_one_size = true;
  Number scale = {1};  ///< In place of the size rule's. If it is open, it lies on the host.

  [[nodiscard]] AxisFilter filter_for(const scalar::AxisPlacement& axis) const {
    return {axis.source.part.length, axis.size, shape, antialias};
  }
};

/// The step that adds it names the result's format.
inline Traits traits_of(const Fit& /*fit*/, const Format& input) {
  return Traits::gather(input, Effect::averaged, /*motion=*/std::nullopt, /*shift=*/std::nullopt);
}

inline std::string description_of(const Fit& /*fit*/) {
  return "resample: each frame to one size, from its own";
}

}  // namespace pixfuse
