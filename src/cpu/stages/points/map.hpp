// Stages that are one call for each row.
#pragma once

#include <functional>

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// One row's part of a strip.
struct Run {
  const Byte* in;
  Byte* out;
  Span columns;
  Index y;

  [[nodiscard]] Index pixels() const { return columns.size(); }
};

/// `pixel_bytes` is that of the input.
StagePtr map_stage(StagePtr input, Index pixel_bytes, std::function<void(const Run&)> map);

/// Takes each sample through a kernel.
StagePtr map_stage(StagePtr input, int channels, Number from, MapKernel kernel);

/// Widens each sample. Returns `input` if the two are the same.
StagePtr cast_stage(StagePtr input, int channels, Number from, Number to, const Kernels& kernels);

}  // namespace pixfuse::cpu
