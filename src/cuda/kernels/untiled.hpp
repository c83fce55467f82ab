// Windows that fit no tile, straight from device memory: a thread per sample, and a block per 256
// samples of a row. A separable window takes two launches, one for each axis.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

struct Sum {
  static constexpr i64 kNone = 0;
  static PIXFUSE_INLINE i64 with(i64 sum, i64 sample, const i64* tap) {
    return sum + sample * load(tap);
  }
};

struct Minimum {
  static constexpr i64 kNone = 255;
  static PIXFUSE_INLINE i64 with(i64 best, i64 sample, const i64* /*tap*/) {
    return least(best, sample);
  }
};

struct Maximum {
  static constexpr i64 kNone = 0;
  static PIXFUSE_INLINE i64 with(i64 best, i64 sample, const i64* /*tap*/) {
    return greatest(best, sample);
  }
};

enum class Finish { keep, divide, divide_by_count };

template <class In, class Fold, Finish How, class Out>
struct Untiled : UntiledData {
  PIXFUSE_INLINE void run(const Frames& frames) const {
    const Block block(frames, kThreads, 1);
    const int sample = block.left + thread_index();
    const int x = sample / channels;
    const int channel = sample % channels;
    if (x >= frames.width) return;

    const i64 outside = load(block.table(fill) + channel);
    const i64* tap = block.table(taps);
    i64 result = Fold::kNone;
    for (int j = 0; j < height; ++j) {
      const int row = load(block.table(rows) + block.top + j);
      const In* samples = reinterpret_cast<const In*>(block.input() + row * frames.input_pitch);
      for (int i = 0; i < width; ++i, ++tap) {
        const int column = load(block.table(columns) + x + i);
        const bool inside = (row | column) >= 0;
        result = Fold::with(result, inside ? load(samples + column * channels + channel) : outside,
                            tap);
      }
    }
    reinterpret_cast<Out*>(block.output() + block.top * frames.output_pitch)[sample] =
        finish(block, x, result);
  }

 private:
  PIXFUSE_INLINE i64 finish(const Block& block, int x, i64 result) const {
    if constexpr (How == Finish::divide) {
      return least(greatest(result + bias, i64{0}) / divisor, i64{255});
    } else if constexpr (How == Finish::divide_by_count) {
      const i64 count =
          i64{load(block.table(column_counts) + x)} * load(block.table(row_counts) + block.top);
      return (result + count / 2) / count;
    } else {
      return result;
    }
  }
};

}  // namespace pixfuse::cuda::device
