// What a stream's first frame says of them all.
#pragma once

#include <optional>

#include "video/module/demuxer.hpp"

namespace pixfuse::video {

std::optional<ColourTags> colours_of(const AVFrame& frame);
Fields fields_of(const AVFrame& frame, const AVStream& stream);
/// Whether its chroma, if that is 4:2:0, was subsampled field by field.
bool has_interlaced_chroma(const AVFrame& frame, const AVStream& stream);

/// An uncompressed AVI of 32 bits does not say whether the fourth byte is alpha or padding. It is
/// taken for padding if it is 0 all over `first`, and over frames from all through the clip.
bool pads_fourth_byte(const Demuxer& demuxer, const AVFrame& first);
/// Of a frame with four bytes in a pixel.
bool uses_fourth_byte(const AVFrame& frame);

}  // namespace pixfuse::video
