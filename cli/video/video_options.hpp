// The text of the flags that commands share for video.
#pragma once

#include <string>
#include <string_view>

#include "flags.hpp"
#include "pixfuse/video.hpp"

namespace pixfuse::cli {

/// `--fps`: a number, or a ratio such as `30000/1001`.
void add_fps_flag(Flags& flags, double& fps, const std::string& help);

/// `--size` and `--fps`, of a live source.
void add_camera_mode_flags(Flags& flags, VideoReadOptions& options);

}  // namespace pixfuse::cli
