// ImageJ and Bio-Formats use a page's colour map, and "white is 0", only to show its values.
#pragma once

#include <cstdint>
#include <vector>

#include "io/samples.hpp"
#include "io/tiff/chain.hpp"
#include "io/tiff/directory.hpp"

namespace pixfuse::io {

/// As `Microscopy::display_table`. Only a gray page of 8 bits or more has one.
std::vector<std::uint8_t> read_display_table(const DirectoryChain& chain, std::int64_t directory);

/// For a page of one channel, whose samples are stored as they are.
void set_display_table(TiffDirectory& tags, SampleCode code,
                       const std::vector<std::uint8_t>& table);

}  // namespace pixfuse::io
