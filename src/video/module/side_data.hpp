// What a video track holds beside its pictures, such as HDR data. It lies in the container, or in
// the coded frames.
#pragma once

#include "video/module/muxer.hpp"
#include "video/module/original.hpp"
#include "video/module/remarks.hpp"

namespace pixfuse::video {

/// Adds what the frame holds, and a new encoding would not, to the losses in `remarks`.
void audit_frame(const AVFrame& frame, const AVStream& stream, Remarks& remarks);

/// Tells an encoder that is yet to be opened what it is to state in its own stream.
void state_side_data(const Original& original, const AVCodecContext& encoder, Dictionary& options);

/// Gives `to` what its container is to state. Any other side data there, or in the first frame, is
/// a loss in `remarks`.
void copy_side_data(const Original& original, const AVCodecContext& encoder, Muxer& muxer,
                    AVStream& to, Remarks& remarks);

}  // namespace pixfuse::video
