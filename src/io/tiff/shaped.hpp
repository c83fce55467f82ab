// tifffile's own description, on the first page of each array that it has saved:
//   {"shape": [9, 48, 64], "axes": "ZYX"}
#pragma once

#include "io/tiff/description.hpp"
#include "io/tiff/run.hpp"

namespace pixfuse::io {

/// The letter of an axis along which each page was saved as an array of its own.
inline constexpr char kSeparateArrays = '+';

void read_shaped(const DirectoryChain& chain, Description& found);

void describe_for_tifffile(const WrittenSeries& series);

}  // namespace pixfuse::io
