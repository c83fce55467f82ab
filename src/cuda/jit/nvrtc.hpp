// NVIDIA's run-time compiler, opened on first use.
#pragma once

#include <string>
#include <vector>

namespace pixfuse::cuda {

/// How to compile for one GPU.
struct Target {
  std::vector<std::string> options;
  bool ptx = false;  ///< For a GPU that NVRTC does not know. Otherwise the result is a cubin.
};

bool has_nvrtc();

/// As in `13.0`. These all throw an error that says how to get NVRTC if it is missing.
std::string nvrtc_version();
Target nvrtc_target(int capability);

/// Compiles text that may include the embedded kernel headers.
std::string nvrtc_compile(const std::string& text, const Target& target);

}  // namespace pixfuse::cuda
