#pragma once

#include <string_view>

namespace pixfuse {

/// The library's version, as MAJOR.MINOR.PATCH.
std::string_view version() noexcept;

}  // namespace pixfuse
