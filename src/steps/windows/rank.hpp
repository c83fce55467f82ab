#pragma once

#include "primitives/graph.hpp"

namespace pixfuse::steps {

/// Applies a rank window to the image so far. A colour that alpha hides ranks below all others, as
/// its alpha does, so it is kept only where the result is hidden too.
void append_rank(Graph& graph, Rank rank);

}  // namespace pixfuse::steps
