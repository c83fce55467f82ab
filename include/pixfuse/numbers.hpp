// Values for a `$name` that are more than one number, or that lie on a GPU.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "pixfuse/device.hpp"

namespace pixfuse {

enum class NumberType { f32, f64, i32, i64 };

/// Numbers side by side in a GPU's memory, which must outlive the run.
struct GpuNumbers {
  /// May be null for the calls that process no pixels, if its name is one of
  /// `Pipeline::open_names`.
  const void* data = nullptr;
  std::int64_t count = 0;
  NumberType type = NumberType::f32;
  Device device = Device::cuda();
};

/// A list, as for `affine $m`, or a table, as for `convolve $k`; or one value for each frame.
struct NumberArray {
  /// One list for all frames, or a table with so many rows.
  static NumberArray list(std::vector<double> values, std::int64_t rows = 1) {
    return {std::move(values), rows};
  }

  /// A number, list or table for each frame, one after another. The frames count on from one input
  /// of a batch to the next.
  static NumberArray per_frame(std::vector<double> values, std::int64_t frames,
                               std::int64_t rows = 1) {
    return {std::move(values), rows, frames, true};
  }

  /// The same two, on the GPU that holds the frames.
  static NumberArray gpu_list(const GpuNumbers& numbers, std::int64_t rows = 1) {
    return {{}, rows, 1, false, numbers};
  }
  static NumberArray gpu_per_frame(const GpuNumbers& numbers, std::int64_t frames,
                                   std::int64_t rows = 1) {
    return {{}, rows, frames, true, numbers};
  }

  std::vector<double> values;
  std::int64_t rows = 1;  ///< Of one frame's value.
  std::int64_t frames = 1;
  bool is_per_frame = false;
  std::optional<GpuNumbers> on_gpu = {};  ///< In place of `values`.
};

}  // namespace pixfuse
