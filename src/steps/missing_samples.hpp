// The samples that an image marks as missing: leaving them out, and adding more.
#pragma once

#include "primitives/graph.hpp"

namespace pixfuse::steps {

/// An image of one channel, with an alpha that hides the samples of that value. Measurements pass
/// over what is hidden.
NodeId add_hiding_alpha(Graph& graph, NodeId image, float mark);

/// What a step adds around an image unless it is given a fill: missing samples if the image has a
/// mark for them, and otherwise zeros.
Pixel empty_pixel(const Format& format);

}  // namespace pixfuse::steps
