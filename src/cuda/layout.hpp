// Chooses the size of a block's part of the image, and lays its tiles out in shared memory.
//
// The choice does not depend on the image's size, so new sizes compile nothing new.
#pragma once

#include <optional>
#include <vector>

#include "cuda/assembly.hpp"
#include "cuda/tuning.hpp"

namespace pixfuse::cuda {

/// What one link does, and where.
struct Placed {
  Region needed;  ///< In pixels: what true results depend on.
  Work work;
  int origin = 0;  ///< Of its tile: see `device::Tile`.
  int pitch = 0;
  int scratch = 0;
};

struct Layout {
  int width = 0;  ///< In pixels; a multiple of 16.
  int height = 0;
  std::vector<Placed> links;
  int shared_bytes = 0;
  double cost = 0;  ///< An estimate of the time for a pixel, in instructions of a warp.
};

/// Nothing if no tiles fit.
std::optional<Layout> choose_layout(const Graph& graph, const Assembly& assembly,
                                    const Format& result, const Tuning& tuning);

}  // namespace pixfuse::cuda
