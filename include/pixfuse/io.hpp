#pragma once

#include <cstdint>
#include <filesystem>

#include "pixfuse/format.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

struct ReadOptions {
  std::int64_t max_pixels = kDefaultMaxPixels;  ///< In a frame; checked before allocating.
};

/// Reads a JPEG, PNG, PNM or NPY file, known by its content, into host memory.
Image read(const std::filesystem::path& path, const ReadOptions& options = {});

/// Writes the format that the extension names. The file appears whole, or not at all.
void write(const std::filesystem::path& path, const ConstView& image);

}  // namespace pixfuse
