#pragma once

#include <functional>

#include "status.hpp"

namespace pixfuse::cli {

using Command = std::function<Status()>;

/// The command that the arguments ask for, ready to run. Throws if they are wrong.
Command parse_arguments(int argc, const char* const* argv);

}  // namespace pixfuse::cli
