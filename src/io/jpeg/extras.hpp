// A JPEG's metadata, from its segments and back into them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/codec.hpp"

namespace pixfuse::io {

/// The entry of `Native::storage` that holds `coding_segments`, for a JPEG or a TIFF of JPEGs.
inline constexpr std::string_view kJpegCoding = "JPEG coding";

/// As `Decoder::read_extras`.
void read_jpeg_extras(Window& file, Metadata& metadata, Native& native);

/// JFIF's segment without its thumbnail; empty if the data is something else.
std::string bare_jfif(std::string_view data);

/// What goes after the start marker: all segments of metadata, the profile's too.
std::string metadata_segments(const Metadata& metadata, const Native& native, Remarks& remarks);

/// What goes after the end marker.
std::string_view jpeg_trailer(const Native& native);

}  // namespace pixfuse::io
