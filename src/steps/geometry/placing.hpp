// Moves an image onto a new canvas, with the cheapest primitive that does it.
#pragma once

#include "core/matrix.hpp"
#include "primitives/graph.hpp"
#include "steps/values.hpp"

namespace pixfuse::steps {

/// Appends nothing if it leaves the image as it is.
void append_remap(Graph& graph, const Remap& remap);

/// `to_source` takes a pixel of the result to its place in the image.
void append_warp(Graph& graph, const Matrix& to_source, const Size& size, const Border& border,
                 bool nearest = false);

}  // namespace pixfuse::steps
