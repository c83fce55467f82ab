#pragma once

#include <cstdint>
#include <limits>

namespace pixfuse::io {

/// Red, green or blue from CMYK, given the light that its ink and the black one let through. This
/// is Pillow's conversion, which uses no profile.
template <class Sample>
constexpr Sample light_through(Sample colour, Sample black) {
  constexpr std::uint64_t kWhite = std::numeric_limits<Sample>::max();
  return static_cast<Sample>((std::uint64_t{colour} * black + kWhite / 2) / kWhite);
}

}  // namespace pixfuse::io
