// Adds a move of the image as the cheapest primitive that makes it.
#pragma once

#include <vector>

#include "primitives/graph.hpp"
#include "steps/values.hpp"

namespace pixfuse::steps {

/// Adds nothing if no pixel would move.
void append_remap(Graph& graph, const Remap& remap);

/// Numbers that are written in have a projection. It becomes a `Remap` if that only shifts and
/// flips whole pixels.
void append_warp(Graph& graph, const scalar::Warping& warping, const std::vector<Number>& numbers,
                 const Border& border);

inline scalar::Sides size_of(const Format& format) { return {format.width, format.height}; }

}  // namespace pixfuse::steps
