#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pixfuse::cuda {

/// Where to look for a library of the CUDA toolkit, in order. Each ends in a slash, but for one
/// that is empty and leaves it to the loader. `wheel` is the folder that NVIDIA's wheel of
/// it has for CUDA 12, such as `cuda_nvrtc`.
std::vector<std::string> library_folders(std::string_view wheel);

}  // namespace pixfuse::cuda
