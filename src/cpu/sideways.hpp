// Narrow frames. Each row costs a call through every stage, and leaves most of a vector empty. So a
// pass over a frame a few pixels wide runs sideways: on its transpose, whose rows are long.
//
// The images stay as they are in memory, since reading and storing do the transposing. Where the
// order of the axes shows in a result, as in sums of floats, a stage keeps the upright order.
#pragma once

#include "cpu/pass.hpp"

namespace pixfuse::cpu {

/// Whether any image is so narrow that a pass might run sideways.
bool has_narrow_image(const Graph& graph);

/// Whether an upright pass would take less time sideways.
bool is_faster_sideways(const Pass& upright);

/// The same nodes, with x and y exchanged. The taps of a dense `RealLinear` keep their order, which
/// is that of their sum, and a `Warp` keeps its projection.
Graph transposed(Graph graph);

}  // namespace pixfuse::cpu
