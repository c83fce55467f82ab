// Storing a page the way that a source BMP was: with its headers, its palette or masks, and runs.
#pragma once

#include "io/codec.hpp"

namespace pixfuse::io {

/// Writes nothing, and returns false, if `native` has no such form or that cannot hold the page.
bool write_bmp_as_source(const ConstView& page, const Metadata& metadata, const Native& native,
                         const Output& output);

}  // namespace pixfuse::io
