#pragma once

#include "steps/step.hpp"

namespace pixfuse::steps {

/// Lays the image so far over white, if it has alpha.
void append_flattened_on_white(const Step& step, Graph& graph);

}  // namespace pixfuse::steps
