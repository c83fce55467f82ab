#pragma once

#include <cstdint>
#include <span>

namespace pixfuse::io {

/// The orientation tag, 1 (upright) to 8, of EXIF data that starts at its byte-order mark. As in
/// viewers, data that is damaged or has no such tag counts as upright.
int exif_orientation(std::span<const std::uint8_t> exif);

/// Refuses an image that a viewer would turn or mirror.
void check_upright(std::span<const std::uint8_t> exif);

}  // namespace pixfuse::io
