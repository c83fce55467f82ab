#pragma once

#include "video/module.hpp"
#include "video/module/av.hpp"
#include "video/module/muxer.hpp"
#include "video/module/original.hpp"
#include "video/module/remarks.hpp"

namespace pixfuse::video {

/// Chooses the codec, pixel format, colour tags and time base for a request, and opens the encoder.
/// `original` is null unless its metadata is kept. What had to give way is added to `remarks`.
Codec open_encoder(const EncodeRequest& request, Original* original, const Muxer& muxer,
                   Remarks& remarks);

}  // namespace pixfuse::video
