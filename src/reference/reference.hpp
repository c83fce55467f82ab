// The oracle: plain scalar code, one primitive at a time, as close to the formulas as can be.
// It shares nothing with the planner, and is never a fallback.
#pragma once

#include <memory>

#include "core/executor.hpp"
#include "pixfuse/pipeline.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::reference {

std::unique_ptr<Executor> prepare(const Graph& graph);

/// Fills in `kernels` and `passes`.
Explanation explain(const Graph& graph);

}  // namespace pixfuse::reference
