#pragma once

#include <string>

#include "video/module/av.hpp"

namespace pixfuse::video {

/// Writes a test picture through an opened encoder, which this uses up, into a container in memory.
/// True if FFmpeg then reads its colours back. FFmpeg writes many a pair of codec and container
/// that cannot say how the frames are laid out, and gives no error.
bool survives_trial(AVCodecContext& encoder, const std::string& extension);

}  // namespace pixfuse::video
