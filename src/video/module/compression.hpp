// The settings with which an encoder compresses as an original was compressed.
#pragma once

#include "video/module/av.hpp"
#include "video/module/original.hpp"

namespace pixfuse::video {

/// The encoder for the original's codec. Null if this FFmpeg has none.
const AVCodec* encoder_like(const Original& original);

bool is_lossless(const Original& original);

/// These two set up `encoder`, which has the original's codec and is yet to be opened.
void match_profile(Original& original, AVCodecContext& encoder, Dictionary& options);
/// Throws if the original is lossless and the encoder cannot be. With `measure`, it may decode the
/// first seconds; without, a lossy clip's quality is only roughly its own.
void match_quality(Original& original, bool measure, AVCodecContext& encoder, Dictionary& options);

}  // namespace pixfuse::video
