#pragma once

#include "pixfuse/io.hpp"
#include "pixfuse/video.hpp"

namespace pixfuse::video {

/// What a frame of this clip needs to look the same as a still: its pixel shape and its colours.
Metadata still_metadata(const VideoReader& clip);

}  // namespace pixfuse::video
