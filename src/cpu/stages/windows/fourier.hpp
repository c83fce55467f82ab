// The sums of a large dense window of integers, by Fourier transforms in doubles. They are exact
// all the same: the method is used only where its error is proved to be below a half, and is
// rounded off.
#pragma once

#include <optional>

#include "cpu/stages/windows/sums.hpp"

namespace pixfuse::cpu {

struct FourierPlan {
  int side;  ///< Of the tiles. The stage reads this many rows ahead.
  double seconds_per_sample;
};

/// Nothing unless the sums would be exact, and come faster than tap by tap.
std::optional<FourierPlan> fourier_plan(const Linear& linear, const Format& input);

/// As doubles.
Sums fourier_sums(Summands input, int side, const Operation& operation);

}  // namespace pixfuse::cpu
