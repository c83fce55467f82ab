// Faster forms of the pixel programs of primitives/idioms.hpp. A function that makes a stage takes
// its inputs, or else leaves them and returns null.
#pragma once

#include <optional>
#include <vector>

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// For inputs and a result of one type.
StagePtr alike_shortcut(std::vector<StagePtr>& inputs, const Operation& operation);

/// Whether that shortcut adds or subtracts whole numbers, and so holds no runs of floats.
bool is_saturating_sum(const Graph& graph, const Node& node);

/// A rescaling with the node's results and divisors of 1. It multiplies in place of dividing if a
/// trial of every possible sample shows that it may.
std::optional<Rescaling> without_division(const Graph& graph, const Node& node);

/// For such a rescaling, if it gives `u8` and treats all channels alike.
StagePtr scale_to_bytes_stage(StagePtr& input, const Rescaling& scale, const Operation& operation);

}  // namespace pixfuse::cpu
