// A TIFF's metadata, from its tags and back into them.
#pragma once

#include <cstdint>

#include "io/codec.hpp"
#include "io/tiff/directory.hpp"

namespace pixfuse::io {

/// The tags of a directory that EXIF has too, and the directories below it, laid out as EXIF.
std::vector<std::byte> read_tiff_exif(Window& file, std::int64_t directory, Native& native);

/// Its other tags, as `Decoder::read_extras`. A block's name is a tag's number, and its data is the
/// tag's type (2 bytes) and then its value, all little-endian.
void read_tiff_tags(Window& file, std::int64_t directory, Metadata& metadata, Native& native);

/// All tags of the metadata, apart from the profile and from a description of the stack.
TiffDirectory tags_of(const Metadata& metadata, const Native& native, Remarks& remarks);

/// What ImageJ, OME or tifffile said about the stack, if `native` has that.
std::string_view stack_description_in(const Native& native);

}  // namespace pixfuse::io
