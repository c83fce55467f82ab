// Leaving out the samples that an image marks as missing.
#pragma once

#include "primitives/graph.hpp"

namespace pixfuse::steps {

/// An image of one channel, with an alpha that hides the samples of that value. Measurements pass
/// over what is hidden.
NodeId add_hiding_alpha(Graph& graph, NodeId image, float mark);

}  // namespace pixfuse::steps
