// The data of a PNG's chunk iCCP. A profile is only carried along, and libpng drops one that is
// sloppy, over 8 MB or beside a chunk sRGB, with no more than a warning.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pixfuse::io {

std::string pack_png_profile(std::span<const std::byte> profile);

/// Empty if it is damaged, or unpacks to more than 16 MiB, which is what a JPEG can hold.
std::vector<std::byte> unpack_png_profile(std::string_view data);

}  // namespace pixfuse::io
