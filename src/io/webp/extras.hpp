#pragma once

#include <string_view>

#include "io/codec.hpp"

namespace pixfuse::io {

/// As `Decoder::read_extras`. The storage says `lossless`, or else the `quality` that comes
/// nearest.
void read_webp_extras(std::string_view file, Metadata& metadata, Native& native);

}  // namespace pixfuse::io
