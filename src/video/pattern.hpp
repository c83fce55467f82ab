#pragma once

#include <memory>

#include "pixfuse/video.hpp"
#include "video/codec.hpp"

namespace pixfuse::video {

/// The endless source `test`: colour bars, a gray ramp and a chequerboard, which move left.
std::unique_ptr<Decoder> test_pattern(const VideoReadOptions& options);

}  // namespace pixfuse::video
