// A `$name` within the text of a value.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace pixfuse::steps {

/// The length of the `$name` or `${name}` that the text starts with, or 0. The name may be empty.
std::size_t variable_length(std::string_view text);

/// The name in such a variable, in lower case.
std::string name_in(std::string_view variable);

/// The names of all the variables in the text.
std::set<std::string> names_in(std::string_view text);

}  // namespace pixfuse::steps
