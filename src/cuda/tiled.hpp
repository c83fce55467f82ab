// A pass as one kernel: a read, stages that hand tiles on through shared memory, and a sink.
#pragma once

#include <optional>
#include <string>

#include "cuda/launch.hpp"
#include "cuda/layout.hpp"
#include "plan/plan.hpp"

namespace pixfuse::cuda {

/// Whether the pass fits tiles, and costs less than it would with its last operation split off.
bool worth_fusing(const plan::Pass& pass, const Tuning& tuning);

// These give nothing for a pass that fits no tiles.
std::optional<Launch> tiled_launch(const plan::Pass& pass, const Tuning& tuning);
std::optional<std::string> describe_tiles(const plan::Pass& pass, const Tuning& tuning);

}  // namespace pixfuse::cuda
