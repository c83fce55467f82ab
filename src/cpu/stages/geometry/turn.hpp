// Warps that only swap the axes, such as a quarter turn.
#pragma once

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// Whether each row of the result is a part of a column of the input, pixel for pixel.
bool only_turns(const Warp& warp, const Format& input);

StagePtr turn_stage(const Operation& operation);

}  // namespace pixfuse::cpu
