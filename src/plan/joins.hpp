// Joins passes that read the same images, for back ends whose passes can have several ends.
#pragma once

#include <vector>

#include "plan/partition.hpp"

namespace pixfuse::plan {

/// Joins neighbouring groups that only reduce the same images.
std::vector<Group> join_reductions(const Graph& graph, std::vector<Group> groups,
                                   const CanFuse& can_fuse);

/// In a graph with several outputs, joins groups whose ends have one size, if they read a common
/// image or one reads what the other stores. An image that only passed between them is then not
/// stored.
std::vector<Group> join_outputs(const Graph& graph, std::vector<Group> groups,
                                const CanFuse& can_fuse);

}  // namespace pixfuse::plan
