#pragma once

#include <algorithm>
#include <cstring>

#include "cpu/kernels/numbers.hpp"
#include "primitives/border.hpp"

namespace pixfuse::cpu {

/// Sets one or more pixels to a colour, by doubling what is already painted.
inline void paint(const Pixel& colour, int channels, Number number, Byte* out, Index pixels) {
  with_number(number, [&]<class T>(T) {
    for (int c = 0; c < channels; ++c) row_of<T>(out)[c] = static_cast<T>(colour[c]);
  });
  const Index pixel_bytes = Index{channels} * bytes_of(number);
  const Index bytes = pixels * pixel_bytes;
  for (Index done = pixel_bytes; done < bytes; done *= 2) {
    std::memcpy(out + done, out, std::min(done, bytes - done));
  }
}

}  // namespace pixfuse::cpu
