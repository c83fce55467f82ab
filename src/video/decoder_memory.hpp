#pragma once

#include <cstdint>

#include "core/memory_limit.hpp"
#include "pixfuse/format.hpp"

namespace pixfuse::video {

/// About how many bytes it takes to decode a clip whose frames come in this format.
inline std::int64_t decoder_memory(const Format& frame) {
  // A decoder's references and threads hold about twice as many, at half the size of RGB.
  constexpr double kFrames = 12;
  return saturated_bytes(kFrames * static_cast<double>(frame.frame_bytes()));
}

inline void check_decoder_memory(const Format& frame, std::int64_t max_memory) {
  check_max_memory(decoder_memory(frame), max_memory);
}

}  // namespace pixfuse::video
