// Finds the images that hold only 0 and 255, which back ends can rank with single bits.
#pragma once

#include <vector>

#include "primitives/graph.hpp"

namespace pixfuse::plan {

/// For each node, whether it is known to be such a `u8` image.
std::vector<bool> find_masks(const Graph& graph);

}  // namespace pixfuse::plan
