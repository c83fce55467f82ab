// From the caller's variables to what lowering and running need of them.
#pragma once

#include <string>
#include <vector>

#include "pixfuse/options.hpp"
#include "steps/step.hpp"

namespace pixfuse {

/// The numbers and formats for those of the names that have a variable.
steps::Bindings bindings_for(const std::vector<std::string>& names, const Variables& variables);

/// In the order of `CheckedCall::operands`. Throws for an image that is missing, or has another
/// format than the graph was lowered for.
std::vector<ConstView> operands_for(const Graph& graph, const Variables& variables);

/// Whether a variable asks for another number than the one that has been fixed.
bool has_other_numbers(const steps::Bindings& fixed, const Variables& variables);

/// The given ones, and those of the usual ones that have other names, without their pixels.
Variables overridden(const Variables& usual, const Variables& given);

}  // namespace pixfuse
