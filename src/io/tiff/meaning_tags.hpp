// The tags that say what a TIFF's samples mean: DNG's white level, and GDAL's value for no data.
#pragma once

#include <optional>

#include "io/metadata/native.hpp"
#include "io/tiff/chain.hpp"
#include "io/tiff/directory.hpp"
#include "io/tiff/page.hpp"
#include "io/window.hpp"

namespace pixfuse::io {

inline constexpr int kGdalNoData = 42'113;

/// The value that marks missing samples in the current directory, as it is written there.
std::optional<double> tiff_no_data(const TiffFile& file, Window& bytes);

/// The same for another directory.
std::optional<double> tiff_no_data(const DirectoryChain& chain, std::int64_t index);

/// The same, from the tags that a reader kept.
std::optional<double> no_data_in(const Native& native);

/// What the current directory says of the meaning of its samples.
Meaning tiff_meaning(const TiffFile& file, const TiffLayout& layout, Window& bytes);

/// For a page of that format, which is stored as `code`.
void add_meaning_tags(const Format& format, SampleCode code, TiffDirectory& tags);

}  // namespace pixfuse::io
