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

/// From `--save codec=ffv1,sound=false`. A comma that no `name=` follows is part of a value.
VideoWriteOptions parse_video_settings(std::string_view text);

/// Whether clips can be written with this extension, which is in lower case.
bool is_video_extension(const std::string& extension);

}  // namespace pixfuse::cli
