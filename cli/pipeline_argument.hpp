#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "pixfuse/pipeline.hpp"

namespace pixfuse::cli {

/// By the name of the variable that stands for each.
using ImageFiles = std::map<std::string, std::filesystem::path>;

/// Parses pipeline text in which `@FILE` stands for steps or, as a step's value, for a kernel or an
/// image. The library never opens a file because of pipeline text, so that is done here. An image
/// becomes a variable, and is added to `images`.
Pipeline load_pipeline(const std::string& argument, ImageFiles& images);

}  // namespace pixfuse::cli
