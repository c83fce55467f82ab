// XMP packets. One that needs no change keeps its bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/metadata/native.hpp"

namespace pixfuse::io {

/// Removes thumbnails, depth maps and other pictures, and what describes a trailer. A packet that
/// cannot be parsed could hide anything, and goes whole.
void drop_xmp_pictures(std::string& xmp, Native& native);
/// Returns whether there was a location.
bool drop_xmp_location(std::string& xmp);
/// Removes the properties about any of these.
void drop_xmp_about(std::string& xmp, about::Subjects subjects);

/// From 1 to 8; upright if it is not stated. It counts only where EXIF states none.
int xmp_orientation(std::string_view xmp);
/// A packet that states only that.
std::string xmp_for_viewing(int orientation);
void mark_xmp_upright(std::string& xmp);
/// Brings the size that the packet states up to date, and the resolution if one is given.
void refresh_xmp(std::string& xmp, Size size, std::optional<Resolution> resolution);

// A JPEG's segment holds under 64 KiB, so a larger packet is parted into a standard one and an
// extension, which the first names by its MD5 digest. These are in xmp_extension.cpp.

struct PartedXmp {
  std::string standard;
  std::string extension = {};
  std::string digest = {};  ///< 32 hexadecimal digits.
};

/// Moves the largest properties to an extension, until the rest takes at most `most` bytes. Nothing
/// if that cannot be done.
std::optional<PartedXmp> part_xmp(const std::string& xmp, std::size_t most);
/// Returns false, and changes nothing, if either cannot be parsed.
bool join_xmp(std::string& standard, std::string_view extension);

}  // namespace pixfuse::io
