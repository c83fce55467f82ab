// Moves an image onto a new canvas, with the cheapest primitive that does it.
#pragma once

#include "core/matrix.hpp"
#include "primitives/graph.hpp"
#include "steps/values.hpp"

namespace pixfuse::steps {

/// The part of this size whose first pixel is (x, y). It may reach outside the image.
void append_part(Graph& graph, const Size& size, std::int64_t x, std::int64_t y,
                 const Border& border);

/// Crops or pads each axis about its centre.
void append_centred(Graph& graph, const Size& size, const Pixel& fill);

/// `to_source` takes a pixel of the result to its place in the image.
void append_warp(Graph& graph, const Matrix& to_source, const Size& size, const Border& border,
                 bool nearest = false);

}  // namespace pixfuse::steps
