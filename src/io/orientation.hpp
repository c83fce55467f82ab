// EXIF's eight orientations. From the stored image to the upright one:
//   1 as it is    2 mirrored      3 turned by 180     4 upside down
//   5 transposed  6 turned right  7 anti-transposed   8 turned left
#pragma once

#include <cstdint>

#include "pixfuse/view.hpp"

namespace pixfuse::io {

constexpr bool swaps_axes(int orientation) { return orientation >= 5; }

/// Takes a stored format to the upright one, or back.
Format turned(Format format, int orientation);

/// Puts stored rows, from row `first` of the stored image on, in their place in `upright`.
void place_upright(const ConstView& rows, std::int64_t first, int orientation, const View& upright);

}  // namespace pixfuse::io
