#pragma once

#include <string>
#include <vector>

#include "video/module.hpp"
#include "video/module/av.hpp"
#include "video/module/muxer.hpp"

namespace pixfuse::video {

/// Chooses the codec, pixel format, colour tags and time base for a request, and opens the encoder.
/// What had to give way is added to `notes`.
Codec open_encoder(const EncodeRequest& request, const Muxer& muxer,
                   std::vector<std::string>& notes);

}  // namespace pixfuse::video
