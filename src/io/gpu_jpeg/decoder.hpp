// Decoding baseline JPEGs on a GPU, to the very bytes of libjpeg-turbo. docs/jpeg.md has the
// method.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/thread_pool.hpp"
#include "cuda/gpu.hpp"
#include "io/jpeg/baseline.hpp"
#include "io/stream.hpp"
#include "pixfuse/memory.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse::io {

struct GpuJpeg {
  BaselineJpeg coding;
  Source* file = nullptr;
  int orientation = 1;  ///< As in EXIF.
  View upright;         ///< In the GPU's memory.

  /// If not, it is damaged or unusual, or there was no room, and its pixels have no particular
  /// value.
  bool is_decoded = false;
  /// The share of its scan where no thread fell into step, and which the host walked.
  double walked_on_host = 0;
};

/// What a batch of files is decoded with.
struct GpuDecoding {
  cuda::Gpu& gpu;
  Stream stream = nullptr;
  ParallelFor parallel;
  std::int64_t max_memory = kUnlimitedMemory;  ///< Of the host's. A file that needs more is left.
};

/// The files share each launch. All work is complete on return.
void decode_on_gpu(std::span<GpuJpeg* const> files, const GpuDecoding& decoding);

/// The kernels, in the order in which they run.
const std::array<cuda::KernelSource, 4>& jpeg_kernels();

}  // namespace pixfuse::io
