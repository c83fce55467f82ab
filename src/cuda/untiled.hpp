// A window that fits no tile, as the simple kernels of kernels/untiled.hpp.
#pragma once

#include <vector>

#include "cuda/launch.hpp"
#include "plan/plan.hpp"

namespace pixfuse::cuda {

// The pass is a window alone.
std::vector<Launch> untiled_launches(const plan::Pass& pass);
int untiled_launch_count(const plan::Pass& pass);

}  // namespace pixfuse::cuda
