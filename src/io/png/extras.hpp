// A PNG's metadata, from its chunks and back into them.
#pragma once

#include <string>
#include <vector>

#include "io/codec.hpp"

namespace pixfuse::io {

/// As `Decoder::read_extras`.
void read_png_extras(Source& source, Metadata& metadata, Native& native);

/// The chunks of the profile and of all metadata. Each block's name is a chunk's.
std::vector<Block> metadata_chunks(const Metadata& metadata, const Native& native);

}  // namespace pixfuse::io
