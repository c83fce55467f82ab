#include "io/exif.hpp"

#include "core/fail.hpp"

namespace pixfuse::io {
namespace {

constexpr int kUpright = 1;
constexpr std::size_t kOrientationTag = 0x0112;
constexpr std::size_t kLongType = 4;

}  // namespace

// EXIF is laid out as a TIFF file (sizes in bytes):
//   header     "II" or "MM" (2), 42 (2), offset of the first directory (4)
//   directory  number of entries (2), entries
//   entry      tag (2), type (2), count (4), value (4, left-justified)
int exif_orientation(std::span<const std::uint8_t> exif) {
  if (exif.size() < 8) return kUpright;
  const bool big_endian = exif[0] == 'M';
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes && at + bytes <= exif.size(); ++i) {
      value = value << 8 | exif[at + (big_endian ? i : bytes - 1 - i)];
    }
    return value;  // 0 beyond the end
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0, entries = number(directory, 2); i < entries; ++i) {
    const std::size_t entry = directory + 2 + 12 * i;
    if (number(entry, 2) != kOrientationTag) continue;
    const std::size_t value = number(entry + 8, number(entry + 2, 2) == kLongType ? 4 : 2);
    if (value >= 1 && value <= 8) return static_cast<int>(value);
  }
  return kUpright;
}

void check_upright(std::span<const std::uint8_t> exif) {
  if (const int orientation = exif_orientation(exif); orientation != kUpright) {
    fail(Category::unsupported, "EXIF orientation ", orientation,
         " is not supported; turn the image upright first, as 'jhead -autorot' does");
  }
}

}  // namespace pixfuse::io
