// Reads a caller's table of boxes.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "cuda/kernels/arguments.hpp"
#include "pixfuse/batch.hpp"

namespace pixfuse {

/// With its pitch and step filled in. Throws unless it suits so many frames on that device.
Boxes checked(Boxes boxes, std::int64_t frames, Device device);

/// For checked boxes on the host. Throws for one that has no pixel inside its frame.
std::vector<ConstView> regions_of(std::span<const ConstView> frames, const Boxes& boxes);

/// For checked boxes on a GPU.
cuda::device::BoxTable table_of(const Boxes& boxes);

/// A copy of such boxes on the host, once the work on the stream is done.
class DownloadedBoxes {
 public:
  DownloadedBoxes(const Boxes& on_gpu, Stream stream);

  [[nodiscard]] Boxes boxes() const {
    Boxes copy = boxes_;
    copy.data = bytes_.data() + first_;
    copy.device = Device::cpu();
    return copy;
  }

 private:
  Boxes boxes_;
  std::vector<std::byte> bytes_;
  std::int64_t first_ = 0;  ///< Where the first box lies in them.
};

}  // namespace pixfuse
