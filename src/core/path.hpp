#pragma once

#include <string>

#include "core/fail.hpp"

namespace pixfuse {

/// Gives the path back, unless it holds a NUL. The system would take that for its end, and so use
/// another file than the one that the caller has vetted.
inline const std::string& checked_path(const std::string& path) {
  const std::size_t nul = path.find('\0');
  if (nul == path.npos) return path;
  fail(Category::argument, "a path cannot hold a NUL character, but one follows '",
       path.substr(0, nul), "'");
}

}  // namespace pixfuse
