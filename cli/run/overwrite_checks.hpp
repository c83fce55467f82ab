#pragma once

#include "pipeline_argument.hpp"
#include "run/tasks.hpp"

namespace pixfuse::cli {

/// Refuses tasks that would write one file twice, or overwrite an input or operand under any name.
void check_nothing_is_lost(const Tasks& tasks, const ImageFiles& operands, bool in_place);

}  // namespace pixfuse::cli
