#pragma once

#include "commands.hpp"

namespace pixfuse::cli {

/// What the arguments ask for, ready to run. Throws if they are wrong.
Action parse_arguments(int argc, const char* const* argv);

}  // namespace pixfuse::cli
