// Square windows up to 9 wide, where a kernel does all the work in one loop.
#pragma once

#include "cpu/stages/estimates.hpp"
#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

// Each takes the input only if it has a kernel for the window, and else gives null.
StagePtr small_window_stage(const Linear& linear, StagePtr& input, const Operation& operation);
StagePtr small_window_stage(const RealLinear& linear, StagePtr& input, const Operation& operation);
StagePtr small_window_stage(const Rank& rank, StagePtr& input, const Operation& operation);

/// The greater of `otherwise` and what such a stage would take.
double small_window_bytes(const Extent& extent, double otherwise);

}  // namespace pixfuse::cpu
