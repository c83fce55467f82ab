#pragma once

#include "steps/values.hpp"

namespace pixfuse::steps {

/// The sum of the taps' absolute values.
double absolute_sum(const Numbers& taps);

/// The sum of the taps, or 0 if it is only what rounding left of 0, as in `0.333,0.333,0.333,-1`.
double intended_sum(const Numbers& taps);

}  // namespace pixfuse::steps
