#pragma once

#include <array>

#include "cpu/kernels/kernels.hpp"

namespace pixfuse::cpu {

/// Makes pixels from the channels of one or two others. It touches exactly its runs.
class Picker {
 public:
  /// `channels` are those of the two inputs, with 0 for an absent one.
  Picker(const Pick& pick, std::array<int, 2> channels, int out_channels, int sample_bytes,
         const Kernels& kernels);

  void operator()(const Byte* first, const Byte* second, Byte* out, Index pixels) const;

 private:
  const Kernels& kernels_;
  RepeatedShuffle shuffle_{};
  int group_;   ///< The pixels of one shuffle.
  int margin_;  ///< The pixels that its vectors may touch.
};

}  // namespace pixfuse::cpu
