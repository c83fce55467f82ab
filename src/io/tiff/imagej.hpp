// ImageJ's description: lines such as `slices=34`. Channels change fastest, then planes.
#pragma once

#include "io/codec.hpp"
#include "io/tiff/description.hpp"
#include "io/tiff/run.hpp"

namespace pixfuse::io {

void read_imagej(std::string_view text, const DirectoryChain& chain, Description& found);

/// Gives the pages the description, and the tags that go with it.
void describe_for_imagej(const WrittenSeries& series, TiffStyle style, Remarks& remarks);

/// A source's own description, without the lines that `now` no longer bears out.
std::string updated_imagej(std::string_view text, const Microscopy& now);
/// The same for the tags of its first page.
void update_imagej_tags(TiffDirectory& tags, const Microscopy& now, TiffStyle style);

}  // namespace pixfuse::io
