// Raising errors, and building their messages.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "pixfuse/error.hpp"

namespace pixfuse {

using Category = Error::Category;

/// The shortest text that reads back as the same number, in any locale.
std::string number_text(double value);

namespace detail {

template <class Part>
void append(std::string& text, const Part& part) {
  if constexpr (std::is_floating_point_v<Part>) {
    text += number_text(part);
  } else if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
    text += std::to_string(part);
  } else {
    text += part;
  }
}

}  // namespace detail

/// Joins text and numbers.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (detail::append(text, parts), ...);
  return text;
}

template <class... Parts>
[[noreturn]] void fail(Category category, const Parts&... parts) {
  throw Error(category, concat(parts...));
}

/// States something that only a fault in pixfuse could make false.
inline void expect(bool holds, std::string_view what) {
  if (!holds) fail(Category::internal, "internal error, please report it: expected ", what);
}

}  // namespace pixfuse
