#pragma once

#include <algorithm>
#include <cstring>

#include "cpu/kernels/kernels.hpp"

namespace pixfuse::cpu {

/// Sets one or more pixels to a colour, by doubling what is already painted.
inline void paint(const Pixel& colour, int channels, Byte* out, Index pixels) {
  for (int c = 0; c < channels; ++c) out[c] = static_cast<Byte>(colour[c]);
  const Index bytes = pixels * channels;
  for (Index done = channels; done < bytes; done *= 2) {
    std::memcpy(out + done, out, std::min(done, bytes - done));
  }
}

}  // namespace pixfuse::cpu
