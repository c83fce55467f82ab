// A pixel whose alpha is 0 still holds a colour, which nobody sees and which may be anything. These
// keep it out of a step's visible results.
#pragma once

#include "primitives/graph.hpp"

namespace pixfuse::steps {

/// The image with `value` for each hidden colour. One without alpha passes through.
NodeId add_filled_hidden(Graph& graph, NodeId image, double value = 0);

/// The same for the fill of a border around an image of that format.
Border with_filled_hidden(Border border, const Format& format, double value = 0);

}  // namespace pixfuse::steps
