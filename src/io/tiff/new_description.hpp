#pragma once

#include <vector>

#include "io/codec.hpp"
#include "io/tiff/run.hpp"

namespace pixfuse::io {

/// Says what the pages of a new file are, in the way of their source if that can hold it all.
/// Plain pages get no description. The pages of a series need not be alike here.
void describe_series(std::vector<WrittenSeries> all, bool wants_ome, TiffStyle style,
                     Remarks& remarks);

}  // namespace pixfuse::io
