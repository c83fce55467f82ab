#pragma once

#include <cstdint>
#include <vector>

#include "io/tiff/form.hpp"

namespace pixfuse::io {

/// Appends a page's strips or tiles to the sink without a gap, and where each ends to `edges`.
void write_tiff_blocks(const ConstView& page, const TiffForm& form, bool big_endian, int effort,
                       Sink& sink, std::vector<std::int64_t>& edges);

}  // namespace pixfuse::io
