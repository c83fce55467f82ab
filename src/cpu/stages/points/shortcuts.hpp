// Formulas whose results need less than the formula says.
#pragma once

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// Takes the inputs and returns a stage, or leaves them and returns null.
StagePtr formula_shortcut(StagePtr& input, StagePtr& second, const Operation& operation);

/// Whether the shortcut for a node is integer arithmetic, whose stage holds no chunks of floats.
bool has_integer_shortcut(const Graph& graph, const Node& node);

/// A formula with the same results, which multiplies in place of dividing if a trial of every
/// possible sample shows that it may.
const Formula& without_division(const Operation& operation);

}  // namespace pixfuse::cpu
