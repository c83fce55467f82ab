// From pipeline text to steps.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "steps/chain.hpp"

namespace pixfuse::steps {

/// `files` gives what `@FILE` stands for, and may be null.
Chain parse(std::string_view text, const Files* files = nullptr);

/// The steps between a pair of brackets, where `span` lies in the whole text.
Chain parse_branch(std::shared_ptr<const std::string> source, Span span, const Files* files);

/// The name in `@name`, or in `@"a name with spaces"`.
std::string_view file_name_at(std::string_view source, Span span);

/// One step, from its name and pairs of parameter name and value. No value is taken for syntax.
Step make_step(std::string_view name,
               const std::vector<std::pair<std::string, std::string>>& parameters);

}  // namespace pixfuse::steps
