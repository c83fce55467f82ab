#pragma once

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// For a `Resample` whose shape is `opencv_linear`.
StagePtr opencv_resample_stage(StagePtr input, const Operation& operation);

}  // namespace pixfuse::cpu
