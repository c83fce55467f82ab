// Raising errors, and building their messages.
#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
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

constexpr Error::Code code_for_errno(int cause) {
  switch (cause) {
    case ENOENT: return Error::Code::missing_file;
    case EACCES:
    case EPERM: return Error::Code::not_permitted;
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return Error::Code::disk_full;
    case ENOMEM: return Error::Code::out_of_memory;
    default: return Error::Code::other;
  }
}

/// Throws for a failed system call: `before`, what the value of `errno` means, and `after`. Running
/// out of space or memory is a `limit`, and any other cause is an error of that category.
[[noreturn]] inline void fail_in_system(int cause, std::string_view before = {},
                                        std::string_view after = {},
                                        Category category = Category::file) {
  const Error::Code code = code_for_errno(cause);
  const bool is_limit = code == Error::Code::disk_full || code == Error::Code::out_of_memory;
  throw Error(is_limit ? Category::limit : category,
              concat(before, std::generic_category().message(cause), after), code);
}

/// States something that only a fault in pixfuse could make false.
inline void expect(bool holds, std::string_view what) {
  if (!holds) fail(Category::internal, "internal error, please report it: expected ", what);
}

}  // namespace pixfuse
