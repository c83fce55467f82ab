// The measure `auto`: scores of `smoothed`, checked for the ways in which light misleads it.
//
// `smoothed` divides the gradient's energy by the level squared. This cancels a lamp's flicker. But
// stray light adds to the level and not to the detail; in an unlit frame the division magnifies
// noise; and a clipped highlight spreads into a disc whose rim has more energy than the sharp spot.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "focus/reading.hpp"

namespace pixfuse::focus {

/// Takes the score from each frame that the light missed, and gives their indices. The readings are
/// in the order taken.
std::vector<std::int64_t> drop_unlit(std::span<Reading> readings);

/// Whether the curve is clearly smoother with the division undone. The positions rise.
bool shows_stray_light(std::span<const Reading> readings, std::span<const double> positions);

struct Correction {
  bool stray_light = false;  ///< The energy is divided by one level, the sweep's mean.
  bool clipped = false;      ///< The score is `fineness`, which outweighs `stray_light`.
};

std::vector<double> corrected_scores(std::span<const Reading> readings, Correction correction);

/// Whether a clipped highlight has put the top of `scores` at the wrong frame. The readings are in
/// order of position.
bool is_misled_by_clipping(std::span<const Reading> readings, std::span<const double> scores);

/// Whether the rise of `scores` is no more than a drifting lamp gives an empty field.
bool lamp_explains(std::span<const Reading> readings, std::span<const double> scores);

/// Judges frames at even steps, with the correction that they need. `stray_light` is whether it
/// shows in them, or in the frame that they are cells of.
FocusResult judge_readings(std::span<const Reading> readings, bool stray_light);

}  // namespace pixfuse::focus
