// Chains that are made from another, output by output.
#pragma once

#include <string>
#include <vector>

#include "steps/chain.hpp"

namespace pixfuse::steps {

/// The outputs of these names, and the steps that lead to them. Refuses a name that none has.
Chain only_outputs(const Chain& chain, const std::vector<std::string>& names);

/// With `planar` as the last step of each image that it gives.
Chain in_planes(const Chain& chain);

/// Throws for a name that no output has, and lists those that there are.
[[noreturn]] void refuse_output_name(const std::string& name,
                                     const std::vector<std::string>& outputs);

}  // namespace pixfuse::steps
