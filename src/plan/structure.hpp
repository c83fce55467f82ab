// Recognises structure in a kernel, so that back ends can use their cheapest stage.
#pragma once

#include "primitives/graph.hpp"

namespace pixfuse::plan {

/// A window with the same results: separable if its weights allow, and with the smallest whole
/// numbers that serve.
Linear simplify(Linear linear);

/// With every window simplified, and channels picked after a reduction in size instead of before.
Graph simplify(Graph graph);

/// With each pixel program taking over those that give it floats, from any of its inputs. That
/// suits a back end that compiles them.
Graph join_branches(Graph graph);

}  // namespace pixfuse::plan
