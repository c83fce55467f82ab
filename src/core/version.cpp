#include "pixfuse/version.hpp"

namespace pixfuse {

std::string_view version() noexcept { return PIXFUSE_VERSION; }

}  // namespace pixfuse
