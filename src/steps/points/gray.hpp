#pragma once

#include "primitives/graph.hpp"

namespace pixfuse::steps {

/// Takes the image so far to one channel of brightness, with no alpha.
void append_gray(Graph& graph);

}  // namespace pixfuse::steps
