// EXIF data, from its byte-order mark on. As in viewers, a damaged tag counts as absent.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "pixfuse/io.hpp"

namespace pixfuse::io {

/// Without the `Exif` and two zeros that JPEG puts first, and some writers of other formats too.
std::vector<std::byte> bare_exif(std::span<const std::byte> data);

/// From 1 (upright) to 8.
int exif_orientation(std::span<const std::byte> exif);

std::optional<Resolution> exif_resolution(std::span<const std::byte> exif);

/// Makes the data say that the image is upright, so that no viewer turns it again.
void mark_upright(std::span<std::byte> exif);

/// Brings the size and resolution that the data states up to date. Also blanks its thumbnail, which
/// would show the image as it was before, with all that has been cropped or masked.
void refresh_exif(std::span<std::byte> exif, Size size, std::optional<Resolution> resolution);

}  // namespace pixfuse::io
