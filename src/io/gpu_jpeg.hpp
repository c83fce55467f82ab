// Decoding JPEG on a GPU, through nvJPEG, which is opened on first use.
#pragma once

#include <cstddef>
#include <span>

#include "pixfuse/pipeline.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse::io {

/// Whether the file is a baseline JPEG of gray or YCbCr, in one scan that an end marker closes. The
/// hardware takes no other kind, and makes pixels up for a truncated one. Gray must be sampled 1x1.
bool suits_gpu(std::span<const std::byte> file);

struct GpuJpeg {
  std::span<const std::byte> file;
  View stored;  ///< In device memory, gray or RGB as the file is.
  bool decoded = false;
};

/// Decodes those that it can, and says so in each. All are on `device`, and complete on return.
void decode_on_gpu(Device device, std::span<GpuJpeg* const> jobs);

/// The steps that turn an image of this EXIF orientation upright. They move whole pixels.
const Pipeline& upright_steps(int orientation);

}  // namespace pixfuse::io
