// Where a graph branches.
#pragma once

#include <memory>
#include <vector>

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// Stages that all give the rows of `input`, which makes each only once, for the hull of their
/// regions. All must be started before any is pulled. A row stays until `depth` more are made.
std::vector<StagePtr> fork(StagePtr input, Index pixel_bytes, Index depth, int branches);

}  // namespace pixfuse::cpu
