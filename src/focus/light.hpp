#pragma once

#include <span>

#include "pixfuse/focus.hpp"

namespace pixfuse::focus {

/// Judges scores of the measure `smoothed`, given each frame's mean level.
///
/// That measure divides by the level squared. This cancels a lamp's flicker, but it is wrong for
/// stray light, which adds to the level and not to the detail, and it turns a drifting lamp into a
/// curve even where there is only noise. So the scores are also judged with the division undone.
FocusResult judge_with_levels(std::span<const double> scores, std::span<const double> levels);

}  // namespace pixfuse::focus
