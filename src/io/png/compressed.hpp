// The compressed data in a PNG's chunks of text and of the profile. A profile is only carried
// along, and libpng drops one that is sloppy, over 8 MB or beside a chunk sRGB, with only a
// warning.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pixfuse::io {

std::string deflated(std::string_view plain);
/// Holds none of the result. Nothing if it is damaged, or unpacks to more than `most` bytes.
std::optional<std::size_t> inflated_size(std::string_view packed, std::size_t most);
/// `size` is what `inflated_size` gave.
std::string inflated(std::string_view packed, std::size_t size);

/// The data of the chunk iCCP. The name may be empty.
std::string pack_png_profile(std::span<const std::byte> profile, std::string_view name);

/// Empty if it is damaged, or unpacks to more than 16 MiB, which is what a JPEG can hold.
std::vector<std::byte> unpack_png_profile(std::string_view data);

}  // namespace pixfuse::io
