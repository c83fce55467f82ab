// OME-XML, in the description of a TIFF's first page. Each `Image` is a series:
//   Image   Name, Pixels
//   Pixels  the lengths, order and steps of the axes; Channel..., TiffData..., Plane...
//   TiffData  which directories hold which planes, and in which file
#pragma once

#include <pugixml.hpp>

#include "io/codec.hpp"
#include "io/tiff/description.hpp"
#include "io/tiff/run.hpp"

namespace pixfuse::io {

void read_ome(std::string_view text, const DirectoryChain& chain, std::string_view file_name,
              Description& found);

/// Whether it has regions of interest.
bool has_ome_regions(std::string_view text);

/// For series whose directories follow each other.
std::string ome_description(std::span<const WrittenSeries> all, TiffStyle style, Remarks& remarks);

/// The value of `Type` for such samples.
std::string ome_type(SampleCode code);

/// The types of Modulo axis, which OME folds into z, c or t, with tifffile's letter for each.
struct ModuloType {
  char letter;
  std::string_view name;
};
inline constexpr auto kModuloTypes = std::to_array<ModuloType>({{'Q', "other"},
                                                                {'A', "angle"},
                                                                {'P', "phase"},
                                                                {'R', "tile"},
                                                                {'H', "lifetime"},
                                                                {'E', "lambda"}});

}  // namespace pixfuse::io
