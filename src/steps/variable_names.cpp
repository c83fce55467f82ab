#include "steps/variable_names.hpp"

#include <algorithm>

#include "steps/diagnostics.hpp"

namespace pixfuse::steps {
namespace {

constexpr std::string_view kNameCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

}  // namespace

std::size_t variable_length(std::string_view text) {
  if (!text.starts_with('$')) return 0;
  const bool has_braces = text.starts_with("${");
  const std::size_t end =
      std::min(text.find_first_not_of(kNameCharacters, has_braces ? 2 : 1), text.size());
  if (!has_braces) return end;
  return text.substr(end).starts_with('}') ? end + 1 : 1;
}

std::string name_in(std::string_view variable) {
  return lower_case(variable.starts_with("${") ? variable.substr(2, variable.size() - 3)
                                               : variable.substr(1));
}

std::set<std::string> names_in(std::string_view text) {
  std::set<std::string> names;
  for (std::size_t at = 0; (at = text.find('$')) != text.npos;) {
    text.remove_prefix(at);
    names.insert(name_in(text.substr(0, variable_length(text))));
    text.remove_prefix(variable_length(text));
  }
  return names;
}

}  // namespace pixfuse::steps
