#pragma once

#include <algorithm>

namespace pixfuse::cuda {

inline constexpr int kRegistersOfMultiprocessor = 64 << 10;

/// The shared memory that a block may have. The defaults fit every GPU from sm_75 on.
struct SharedLimits {
  int usual = 48 << 10;
  int most = 64 << 10;  ///< Where the usual amount makes halos very costly.
  int alone = most;     ///< For a block whose registers leave no room for a second.

  /// From what a multiprocessor has. Blocks of about 56 KiB are the fastest, if several fit.
  static constexpr SharedLimits of_multiprocessor(int bytes) {
    constexpr int kReserved = 1 << 10;  // by the driver, for each block
    const int blocks = std::max((bytes + (56 << 10)) / (57 << 10), 2);
    const SharedLimits portable;
    return {std::max(bytes / blocks - kReserved, portable.usual),
            std::max(bytes / 2 - kReserved, portable.most),
            std::max(bytes - kReserved, portable.alone)};
  }
};

/// The defaults were measured with bench/gpu_sweep.cpp.
struct Tuning {
  /// Of a block's part of the image, in pixels; 0 leaves it to the cost model.
  int width = 0;
  int height = 0;
  /// The registers that a thread gives to loads under way.
  int words_in_flight = 36;
  /// How far a pass asks for its input before it is read. It must fit the L2 cache many times.
  int bytes_ahead = 1 << 20;
  /// Whether small frames are worth kernels of their own, whose blocks suit them.
  bool in_batches = false;
  /// For frames that share launches with others of any size. Tables are then uploaded for a single
  /// frame, and a block knows nothing of the next one.
  bool mixed_sizes = false;
  /// Whether each of those sizes comes so often that tables of weights pay.
  bool sizes_recur = false;
  SharedLimits shared = {};
};

}  // namespace pixfuse::cuda
