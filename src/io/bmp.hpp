// BMP's headers: a file header, and then one of several versions of an image header, each of which
// adds fields to the one before.
#pragma once

#include <cstdint>

namespace pixfuse::io::bmp {

inline constexpr std::int64_t kFileHeaderBytes = 14;
// The sizes of image headers.
inline constexpr std::int64_t kCoreHeader = 12;
inline constexpr std::int64_t kInfoHeader = 40;
inline constexpr std::int64_t kAlphaHeader = 56;
inline constexpr std::int64_t kOs2Header = 64;
inline constexpr std::int64_t kProfileHeader = 124;

/// Where fields lie in the file. Each has 4 bytes, apart from the planes and the depth.
enum Field : unsigned {
  kFileSize = 2,
  kPixelsAt = 10,
  kHeaderSize = 14,
  kWidth = 18,
  kHeight = 22,
  kPlanes = 26,
  kDepth = 28,
  kMethod = 30,
  kPixelBytes = 34,
  kPerMetre = 38,
  kColoursUsed = 46,
  kMasks = 54,
  kColourSpace = 70,
  kIntent = 122,
  kProfileAt = 126,
  kProfileBytes = 130,
};

enum Method : unsigned { kPlain = 0, kRuns8 = 1, kRuns4 = 2, kMasked = 3, kMaskedWithAlpha = 6 };

inline constexpr std::uint32_t kEmbeddedProfile = 0x4D424544;  // "MBED"
inline constexpr std::uint32_t kSrgb = 0x73524742;             // "sRGB"

constexpr std::int64_t row_bytes(std::int64_t width, int depth) {
  return (width * depth + 31) / 32 * 4;
}

}  // namespace pixfuse::io::bmp
