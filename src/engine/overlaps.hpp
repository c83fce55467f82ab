// Whether views share memory.
#pragma once

#include <span>

#include "pixfuse/view.hpp"

namespace pixfuse {

/// May also be true of views that interleave in some odd way without touching.
bool overlap(const ConstView& a, const ConstView& b);

/// False if the frames follow one another, or lie side by side within the rows.
bool frames_overlap(const ConstView& view);

/// Whether any of `written` overlaps another of them, or any of `read`. It takes n log n for views
/// that lie apart, or that are rectangles in a few large images.
bool any_overlap(std::span<const ConstView> read, std::span<const View> written);

}  // namespace pixfuse
