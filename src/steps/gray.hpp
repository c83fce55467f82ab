#pragma once

#include "primitives/graph.hpp"

namespace pixfuse::steps {

/// What the step `gray` does, for the steps that begin with it.
void append_gray(Graph& graph);

}  // namespace pixfuse::steps
