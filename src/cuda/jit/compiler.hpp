#pragma once

#include <string>

namespace pixfuse::cuda {

/// A kernel for the driver to load on a GPU of this capability: from the disk cache, or from NVRTC.
std::string compile_cached(const std::string& text, int capability);

}  // namespace pixfuse::cuda
