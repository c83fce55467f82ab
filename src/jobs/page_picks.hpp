// What `--frames` and `--sample` take of the pages of an image file.
#pragma once

#include <string>

#include "pixfuse/io.hpp"
#include "video/frame_picks.hpp"

namespace pixfuse::jobs {

/// Throws if the range is in seconds, which pages lack.
void refuse_times(const FrameRange& range, const std::string& image);

/// Throws unless the pages are a plain sequence.
video::FramePicks pick_pages(const Reader& pages, const FrameRange& range, const std::string& path);

/// What that sequence becomes.
Stack picked_stack(Stack stack, const video::FramePicks& picks);

}  // namespace pixfuse::jobs
