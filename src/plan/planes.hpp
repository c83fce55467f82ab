// Planar images whose channels are all treated alike need not be interleaved: each plane is a
// frame.
#pragma once

#include <memory>
#include <optional>

#include "core/executor.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::plan {

/// The graph for one channel that gives each plane of the result from that plane of the input.
/// Nothing if there is none, or if it would take operands or numbers, which belong to whole frames.
std::optional<Graph> for_one_plane(const Graph& graph);

/// Runs the whole graph, given an executor of that one.
std::unique_ptr<Executor> plane_by_plane(std::unique_ptr<Executor> of_one_plane);

}  // namespace pixfuse::plan
