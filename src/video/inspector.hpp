#pragma once

#include "video/module.hpp"

namespace pixfuse::video {

/// Searches a clip's metadata with the parsers of still images.
const Inspector& metadata_inspector();

}  // namespace pixfuse::video
