// Chooses the size of a block's part of the image, and lays its tiles out in shared memory.
//
// The choice depends on neither the image's size nor the GPU, so new sizes compile nothing new.
#pragma once

#include <optional>
#include <vector>

#include "cuda/stages/chain.hpp"

namespace pixfuse::cuda {

/// The defaults were measured with bench/gpu_sweep.cpp.
struct Tuning {
  /// Of a block's part of the image, in pixels; 0 leaves it to the cost model.
  int width = 0;
  int height = 0;
  /// What a block may use, unless that makes its halos very costly.
  int shared_bytes = 48 << 10;
  /// The registers that a thread gives to loads under way.
  int words_in_flight = 36;
};

/// See `device::Strips`.
struct Strips {
  Region covered;
  int bytes = 0;
  int rows = 0;
};

struct Tile {
  Region needed;   ///< In pixels: what the next stage's true results depend on.
  Region written;  ///< In bytes.
  int origin = 0;
  int pitch = 0;
};

struct Layout {
  int width = 0;  ///< In pixels; a multiple of 16.
  int height = 0;
  std::vector<Tile> tiles;     ///< Link `i` reads tile `i`, and writes the next.
  std::vector<Strips> strips;  ///< For each link.
  int shared_bytes = 0;
  int words_in_flight = 0;
  double cost = 0;  ///< An estimate of the time for a pixel, in instructions of a warp.
};

/// Nothing if no tiles fit.
std::optional<Layout> choose_layout(const Chain& chain, const Tuning& tuning);

}  // namespace pixfuse::cuda
