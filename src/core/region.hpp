#pragma once

#include "pixfuse/view.hpp"

namespace pixfuse {

/// For a rectangle that lies inside the frames. Throws if they are planar.
ConstView region_of(const ConstView& frames, const Region& inside);

}  // namespace pixfuse
