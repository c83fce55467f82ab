#pragma once

#include <optional>
#include <string>

#include "pixfuse/video.hpp"
#include "video/module.hpp"

namespace pixfuse::video {

/// The device that a live source names, if it names a camera.
std::optional<std::string> camera_path(const std::string& source);

/// Puts into `request` the mode of its camera that suits `options` best. Throws if there is no such
/// camera or mode: left to itself, a driver would take another mode without a word.
void choose_mode(const VideoReadOptions& options, DecodeRequest& request);

}  // namespace pixfuse::video
