#pragma once

#include "pixfuse/io.hpp"
#include "pixfuse/video.hpp"
#include "video/codec.hpp"

namespace pixfuse::video {

/// What a frame of this clip needs to look the same as a still: its pixel shape.
Metadata still_metadata(const VideoReader& clip);

/// The one that stands for the tags of HDR or a wide gamut. Empty for ordinary video.
Profile profile_of_frames(const Traits& traits, const Format& format);

}  // namespace pixfuse::video
