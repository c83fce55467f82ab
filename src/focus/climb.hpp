// Closes in on the top of a hill, from samples at any spacing.
#pragma once

#include <optional>
#include <span>

#include "pixfuse/focus.hpp"

namespace pixfuse::focus {

struct Foothold {
  double peak;                 ///< The best estimate so far.
  std::optional<double> next;  ///< Where to sample; none once the peak is within the tolerance.
  double noise;                ///< Of the scores near the top, as a share of them.
};

/// The samples are finite, in any order, and at least three of them differ in position. Both
/// answers lie within their span.
Foothold climb(std::span<const AutofocusResult::Sample> samples, double tolerance);

}  // namespace pixfuse::focus
