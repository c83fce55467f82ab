// Asks for the rows that later blocks will read, so that those find them in the cache. Without it,
// memory is idle while blocks compute, and the processors while blocks wait for their tiles.
//
// Blocks start in order, and so work their way through the stored rows. Each takes its share of
// them whole, a fixed number of blocks before their turn:
//
//     block     ... 40  41  42  43 ...          ... 48  49  50  51 ...
//     asks for     rows 96-97, 98-99, ...       <-- which this row of blocks reads
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

template <int Slot>
struct FetchAhead : AheadData {
  PIXFUSE_INLINE void run(const Block& block) const {
    // The last warp is the one that a read most often has no work for.
    if (thread_index() < kThreads - kLanes) return;
    u32 later = block.grid_row() * block.frames.blocks_across + grid_x() + lead_blocks;
    const bool wraps = later >= blocks;
    later -= wraps ? blocks : 0;
    const u32 frames = lead_frames + (wraps ? 1 : 0);
    if (grid_z() + frames >= grid_depth()) return;

    const u8* column =
        block.stored(Slot).data + frames * block.frames.buffers[Slot].frame_pitch + first_byte;
    const u32 end = (later + 1) * places_per_block >> 32;
    PIXFUSE_KEEP_LOOP
    for (u32 place = (later * places_per_block >> 32) + thread_index() % kLanes; place < end;
         place += kLanes) {
      const u32 index = place - first_place;
      if (index >= rows) continue;
      const u8* start = column + (first_row + row_step * index) * block.stored(Slot).pitch;
      const u32 head = -skew_of(start) % kChunkBytes;
      prefetch(start + head, (bytes - head) / kChunkBytes * kChunkBytes);
    }
  }
};

}  // namespace pixfuse::cuda::device
