#pragma once

#include "primitives/graph.hpp"

namespace pixfuse::steps {

/// Counts the levels of the graph's image so far. `f32` is converted to `u16` for it.
NodeId add_histogram(Graph& graph);

}  // namespace pixfuse::steps
