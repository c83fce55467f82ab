// Ranks of whole numbers: `u8`, `u16`, or the `u32` keys of floats.
#pragma once

#include <vector>

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

StagePtr extreme_stage(StagePtr input, const Window& window, const Rank& rank,
                       const Kernels& kernels);

enum class MedianMethod {
  direct,             ///< Vectors that look at every sample of a small window.
  column_histograms,  ///< For bytes: the cost does not depend on the window.
  sliding_histogram,  ///< The cost grows with the window's height.
};

MedianMethod median_method(const Window& window);

StagePtr median_stage(StagePtr input, const Window& window, const Kernels& kernels);
StagePtr direct_median_stage(StagePtr input, const Window& window, const Kernels& kernels);
StagePtr sliding_median_stage(StagePtr input, const Window& window);

/// For each column that the window covers, its index among those supplied; for the fill, their
/// number.
std::vector<Index> covered_columns(const WindowAxis& axis, Span result);

}  // namespace pixfuse::cpu
