// From pipeline text to steps.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "steps/chain.hpp"

namespace pixfuse::steps {

Chain parse(std::string_view text);

/// The steps between a pair of brackets, where `span` lies in the whole text.
Chain parse_branch(std::shared_ptr<const std::string> source, Span span);

/// One step, from its name and pairs of parameter name and value. No value is taken for syntax.
Step make_step(std::string_view name,
               const std::vector<std::pair<std::string, std::string>>& parameters);

}  // namespace pixfuse::steps
