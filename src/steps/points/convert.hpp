#pragma once

#include "primitives/graph.hpp"

namespace pixfuse::steps {

/// Maps the full range of one type to that of another, in every channel.
scalar::Scale full_range_scale(Type from, Type to);

/// The image in another type, full range to full range.
NodeId add_conversion(Graph& graph, NodeId image, Type type);

}  // namespace pixfuse::steps
