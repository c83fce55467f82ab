// Which inputs of `run` are clips, and whether a folder's clips or its images are meant.
#pragma once

#include <string>

#include "inputs.hpp"
#include "run/request.hpp"

namespace pixfuse::cli {

/// By its name, or else its content. Standard input is looked at, but none of it is consumed.
bool seems_a_clip(const std::string& path);

/// As `list_inputs`, with `Input::is_clip` set. A folder gives its clips and its images, unless the
/// options suit only one kind and it has some of those: `--format webp` on a phone's folder must
/// not turn each clip into thousands of files.
InputList list_images_and_clips(const RunRequest& request);

}  // namespace pixfuse::cli
