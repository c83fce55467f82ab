// From a job's `save` and its other options to those of the writers.
#pragma once

#include <string>
#include <string_view>

#include "pixfuse/io.hpp"
#include "pixfuse/jobs.hpp"
#include "pixfuse/video.hpp"

namespace pixfuse::jobs {

/// From `--save codec=ffv1,sound=false`. A comma that no `name=` follows is part of a value.
VideoWriteOptions parse_video_settings(std::string_view text);

WriteOptions write_options_of(const Job& job);

/// `clip` is where the frames come from, or null.
VideoWriteOptions video_options_of(const Job& job, const VideoReader* clip, std::string extension);

}  // namespace pixfuse::jobs
