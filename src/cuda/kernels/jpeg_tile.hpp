// Which part of which JPEG a block of threads works on.
#pragma once

#include "cuda/kernels/hardware.hpp"
#include "cuda/kernels/jpeg_arguments.hpp"

namespace pixfuse::cuda::device::jpeg {

struct FileTile {
  /// The grid is one row, with the tiles of each file after those of the last.
  static PIXFUSE_INLINE FileTile of(const Batch& batch) {
    const u32 place = grid_x();
    u32 low = 0;
    for (u32 high = batch.count; high - low > 1;) {
      const u32 middle = (low + high) / 2;
      (load(batch.first_tiles + middle) <= place ? low : high) = middle;
    }
    return {batch.files[low], static_cast<int>(place - load(batch.first_tiles + low)),
            batch.declined + low};
  }

  PIXFUSE_INLINE void decline() const { atomic_or(declined, 1); }

  const File& file;
  int number;  ///< Among the file's.
  u32* declined;
};

/// The whole block copies so many Huffman tables. It is complete after `sync_block`.
PIXFUSE_INLINE void start_copying_tables(u16* to, const u16* from, int count) {
  PIXFUSE_KEEP_LOOP
  for (int i = thread_index(); i < count * kTableBytes / kChunkBytes; i += kThreads) {
    start_copy(reinterpret_cast<Chunk*>(to) + i,
               reinterpret_cast<const u8*>(from) + i * kChunkBytes, 0);
  }
}

}  // namespace pixfuse::cuda::device::jpeg
