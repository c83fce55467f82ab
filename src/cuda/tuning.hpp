#pragma once

namespace pixfuse::cuda {

/// The defaults were measured with bench/gpu_sweep.cpp.
struct Tuning {
  /// Of a block's part of the image, in pixels; 0 leaves it to the cost model.
  int width = 0;
  int height = 0;
  /// The registers that a thread gives to loads under way.
  int words_in_flight = 36;
  /// For a program whose tables are uploaded for a single frame.
  bool small_tables = false;
};

}  // namespace pixfuse::cuda
