// What ImageJ and OME say about a stack, in the description of a TIFF's first page.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pixfuse/io.hpp"

namespace pixfuse::io {

struct Description {
  /// It has more pages than the file has directories if all of them follow the first one's pixels.
  Stack stack;
  /// The directory of each page, where they are not in order.
  std::vector<std::int64_t> directories = {};
  std::optional<Resolution> resolution = {};  ///< It overrides that of the tags.
  double inches_per_unit = 0;                 ///< For tags that name no unit.
};

/// What a description is checked against.
struct TiffContents {
  std::int64_t directories = 1;
  std::int64_t samples_in_pixel = 1;
  double samples_in_page = 1;
};

/// Whether the text is ImageJ's, OME's or tifffile's, rather than a person's.
bool is_stack_description(std::string_view text);

/// Pages that it does not account for are plain ones.
Description parse_description(std::string_view text, const TiffContents& contents);

inline constexpr double kMicrometresPerInch = 25'400;

/// Its unit of length is the micrometre, which the resolution tags must then use.
std::string imagej_description(const Stack& stack, bool has_resolution);
std::string ome_description(const Stack& stack, const Format& format, bool bilevel, bool big_endian,
                            std::optional<Resolution> resolution);

}  // namespace pixfuse::io
