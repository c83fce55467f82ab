// BMP's headers: a file header, and then one of several versions of an image header, each of which
// adds fields to the one before.
#pragma once

#include <cstdint>

#include "core/fail.hpp"

namespace pixfuse::io::bmp {

inline constexpr std::int64_t kFileHeaderBytes = 14;
// The sizes of image headers.
inline constexpr std::int64_t kCoreHeader = 12;
inline constexpr std::int64_t kInfoHeader = 40;
inline constexpr std::int64_t kAlphaHeader = 56;
inline constexpr std::int64_t kOs2Header = 64;
inline constexpr std::int64_t kColourHeader = 108;
inline constexpr std::int64_t kProfileHeader = 124;

/// Where fields lie in the file. Each has 4 bytes, apart from the planes and the depth.
using Field = unsigned;
inline constexpr Field kFileSize = 2;
inline constexpr Field kPixelsAt = 10;
inline constexpr Field kHeaderSize = 14;
inline constexpr Field kWidth = 18;
inline constexpr Field kHeight = 22;
inline constexpr Field kPlanes = 26;
inline constexpr Field kDepth = 28;
inline constexpr Field kMethod = 30;
inline constexpr Field kPixelBytes = 34;
inline constexpr Field kPerMetre = 38;
inline constexpr Field kColoursUsed = 46;
inline constexpr Field kMasks = 54;
inline constexpr Field kColourSpace = 70;
inline constexpr Field kIntent = 122;
inline constexpr Field kProfileAt = 126;
inline constexpr Field kProfileBytes = 130;

using Method = unsigned;
inline constexpr Method kPlain = 0;
inline constexpr Method kRuns8 = 1;
inline constexpr Method kRuns4 = 2;
inline constexpr Method kMasked = 3;
inline constexpr Method kMaskedWithAlpha = 6;

inline constexpr std::uint32_t kEmbeddedProfile = 0x4D424544;  // "MBED"
inline constexpr std::uint32_t kLinkedProfile = 0x4C494E4B;    // "LINK"
inline constexpr std::uint32_t kSrgb = 0x73524742;             // "sRGB"

constexpr std::int64_t row_bytes(std::int64_t width, int depth) {
  return (width * depth + 31) / 32 * 4;
}

inline void check_bmp_size(std::int64_t file_bytes) {
  if (file_bytes > UINT32_MAX)
    fail(Category::unsupported, "BMP holds at most 4 GiB; use .tif or .png");
}

}  // namespace pixfuse::io::bmp
