// PNG can state its colours without a profile: by gAMA and cHRM, or by cICP. Those become a
// profile, which any format can carry, and which becomes the same chunks again in a PNG.
#pragma once

#include <map>

#include "io/codec.hpp"

namespace pixfuse::io {

/// The data of chunks, by their names.
using ColourChunks = std::map<std::string, std::string, std::less<>>;

/// Whether it is one of those chunks or sRGB, and has the right length.
bool is_colour_chunk(std::string_view name, std::int64_t length);

/// Whether they say PQ or HLG, which no profile can.
bool states_hdr(const ColourChunks& chunks);

/// Empty if they say nothing but sRGB.
std::vector<std::byte> profile_from_chunks(ColourChunks chunks, const Format& format);

/// The chunks that a profile was made from, if any.
ColourChunks chunks_behind(std::span<const std::byte> profile);

}  // namespace pixfuse::io
