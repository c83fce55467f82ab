// The source for rows of patches. A thread walks down a strip one sample wide.
#pragma once

#include "cuda/kernels/block.hpp"
#include "primitives/scalar/patching.hpp"

namespace pixfuse::cuda::device {

/// `Pixel` is that of the stored image, with samples that are unsigned integers of the right size.
template <class Strips, int Slot, class Pixel>
struct ReadPatches : Patching {
  template <class Out>
  PIXFUSE_INLINE void run(const Block& block, Out out) const {
    using T = typename Pixel::Sample;
    const Stored image = block.stored(Slot);
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index(); strip < Strips::kCount; strip += kThreads) {
      const int column = block.left + Strips::x(strip) / int{sizeof(T)};
      if (column >= block.width) continue;
      const Place within = offset(column);
      const auto results = out.from(Strips::x(strip), Strips::y(strip));
      PIXFUSE_KEEP_LOOP
      for (int y = 0; y < least(Strips::kRows, block.bottom() - Strips::y(strip)); ++y) {
        const Place patch = origin(block.top + Strips::y(strip) + y);
        results.template at<T>(0, y) =
            load(image.row<const T>(patch.y + within.y) + (patch.x + within.x) * Pixel::kChannels +
                 within.channel);
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
