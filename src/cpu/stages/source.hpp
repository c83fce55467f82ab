// The start of every chain: stored pixels, moved by the pass's folded geometry.
#pragma once

#include <span>
#include <vector>

#include "cpu/stages/column_map.hpp"
#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// Where a pass reads. It never changes, so all threads share it, and it outlives their stages.
struct Source {
  /// `strips` are the columns of the pass's result, as they are cut into strips.
  Source(const plan::Pass& pass, std::span<const Span> strips);

  plan::Addressing addressing;
  std::vector<ColumnMap> columns;  ///< One for each column of strips.
};

/// Gives the stored pixels. Where a fill belongs, it leaves anything.
StagePtr gather_stage(const Source& source, const Kernels& kernels);

/// Paints the fills. They have been through the pass's leading points, so this comes after those.
StagePtr fill_stage(StagePtr input, const Source& source, int channels);

}  // namespace pixfuse::cpu
