#pragma once

#include <cstdint>
#include <span>

#include "io/metadata/native.hpp"
#include "io/tiff/contents.hpp"

namespace pixfuse::io {

/// Names what a TIFF holds besides its pages, as losses: a pyramid, masks, a trailer. Throws if the
/// tags are far larger than the file.
std::vector<std::string> survey_tiff(Window& file, const TiffContents& contents);

/// Where the TIFF that begins at `start` ends, by its first few directories and those of `others`.
/// Nothing if its tags are far larger than that.
std::optional<std::int64_t> end_of_tiff(Window& file, std::int64_t start,
                                        std::span<const std::uint64_t> others);

}  // namespace pixfuse::io
