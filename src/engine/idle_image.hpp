#pragma once

#include <utility>

#include "cuda/driver/driver_gpu.hpp"
#include "pixfuse/image.hpp"

namespace pixfuse {

/// For an image whose work is known to be complete. The next image can then take its memory without
/// a wait for the whole GPU, which would hold up the driver's calls on other threads too.
inline void release_idle(Image&& image) {
  const cuda::IdleRelease idle;
  const Image released = std::move(image);
}

}  // namespace pixfuse
