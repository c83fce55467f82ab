// Formulas on integer images whose results need no float for each sample.
#pragma once

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// Takes the inputs and returns a stage, or leaves them and returns null.
StagePtr formula_shortcut(StagePtr& input, StagePtr& second, const Operation& operation);

}  // namespace pixfuse::cpu
