#pragma once

#include "core/matrix.hpp"
#include "primitives/graph.hpp"

namespace pixfuse {

/// Takes a place in the graph's input to its place in the result. Pixel centres are whole numbers.
Matrix source_to_result(const Graph& graph);

}  // namespace pixfuse
