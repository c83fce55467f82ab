// From pipeline text to steps.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "steps/chain.hpp"

namespace pixfuse::steps {

Chain parse(std::string_view text);

/// One step, from its name and pairs of parameter name and value. No value is taken for syntax.
Step make_step(std::string_view name,
               const std::vector<std::pair<std::string, std::string>>& parameters);

}  // namespace pixfuse::steps
