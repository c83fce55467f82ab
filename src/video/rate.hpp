#pragma once

#include "video/codec.hpp"

namespace pixfuse::video {

/// The traits of a source with this many frames a second. 29.97 and its like are taken for the
/// ratios over 1001 that they stand for. Throws for a rate that no container holds.
Traits at_rate(double fps);

/// The rate that is left if one frame is taken for each `stride`.
Ratio slowed(Ratio rate, double stride);

}  // namespace pixfuse::video
