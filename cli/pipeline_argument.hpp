#pragma once

#include <string>

#include "pixfuse/pipeline.hpp"

namespace pixfuse::cli {

/// Parses pipeline text in which `@FILE` stands for steps or, as a step's value, for a kernel.
/// The library never opens a file because of pipeline text, so that is done here.
Pipeline load_pipeline(const std::string& argument);

}  // namespace pixfuse::cli
