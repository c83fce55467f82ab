#pragma once

#include <cstdint>
#include <span>

#include "io/metadata/native.hpp"

namespace pixfuse::io {

/// Names what a TIFF holds besides its pages as losses: a pyramid, masks, a trailer. `pages` and
/// `auxiliary` are the places of its directories. The pixels of pages that have no directory of
/// their own end at `pixels_end`. Throws if the tags are far larger than the file.
void survey_tiff(Window& file, std::span<const std::uint64_t> pages,
                 std::span<const std::uint64_t> auxiliary, std::int64_t pixels_end, Native& native);

/// Where the TIFF that begins at `start` ends, by its first few directories and those of `others`.
/// Nothing if its tags are far larger than that.
std::optional<std::int64_t> end_of_tiff(Window& file, std::int64_t start,
                                        std::span<const std::uint64_t> others);

}  // namespace pixfuse::io
