// The stored image and its fills, as the host's tables show them to a block.
//
// The tables hold all geometry and the first window's border, so no kernel knows of either.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// A block's first tile is `Across` chunks by `Rows` from (`X`, `Y`).
template <int Slot, int X, int Y, int Across, int Rows, int PixelBytes>
struct FirstTile {
  static constexpr int kSlot = Slot;
  static constexpr int kX = X;
  static constexpr int kY = Y;
  static constexpr int kAcross = Across;
  static constexpr int kRows = Rows;
  static constexpr int kPixelBytes = PixelBytes;

  /// Where the bytes from `x` on lie in a `Fill`.
  static PIXFUSE_INLINE u32 phase(int x) {
    constexpr int kPeriod = PixelBytes % 3 == 0 ? sizeof(Fill) : kChunkBytes;
    return static_cast<u32>(x + divide_up(-X, kPeriod) * kPeriod) % kPeriod;
  }
};

/// The entries of the row table from row `index` of the first tile on.
PIXFUSE_INLINE const int* rows_from(const Block& block, const ReadData& read, int index) {
  return settled(block.table(read.rows) + (block.top + index));
}

/// For a code, it costs less to load from the first row in vain than to load on a condition.
PIXFUSE_INLINE const u8* in_row(const Stored& image, const u8* in_first_row, int row_or_code) {
  return in_first_row + static_cast<u32>(greatest(row_or_code, 0)) * image.pitch;
}

PIXFUSE_INLINE const u8* fill_of(const Block& block, const ReadData& read, int code) {
  return reinterpret_cast<const u8*>(block.table(read.fills) + (-1 - code));
}

}  // namespace pixfuse::cuda::device
