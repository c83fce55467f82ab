#pragma once

#include <span>
#include <string>

#include "focus/axis.hpp"
#include "pixfuse/focus.hpp"

namespace pixfuse::cli {

/// The peak of a sweep's cell, with ≤ or ≥ at an end and with ? if in doubt. Empty for `flat`.
std::string peak_label(const FocusResult& cell, const Axis& axis);

/// Colours the cells of a grid over a picture, and adds a legend. A cell of one frame shows its
/// score, and one of a sweep the position of its peak.
Image draw_map(const ConstView& picture, std::span<const FocusResult> cells, int columns,
               const Axis& axis, const std::string& measure);

}  // namespace pixfuse::cli
