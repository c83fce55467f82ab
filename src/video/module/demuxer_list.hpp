#pragma once

#include <string>

#include "video/module/av.hpp"

namespace pixfuse::video {

/// The demuxer for a file's content, with its extension as a hint. Throws unless it is one that
/// reads nothing but the bytes that it is given: a playlist, under any name, could make FFmpeg open
/// an address or another file. Null, with FFmpeg's error in `code`, if there is no demuxer at all.
const AVInputFormat* listed_demuxer(AVIOContext& file, const std::string& extension, int& code);

}  // namespace pixfuse::video
