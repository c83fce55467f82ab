// The kernel from a JPEG's index to its planes. A thread decodes one block and transforms it, so
// coefficients never reach device memory. A tile is of one component, whose blocks are alike.
#pragma once

#include "cuda/kernels/jpeg_huffman.hpp"
#include "cuda/kernels/jpeg_idct.hpp"
#include "cuda/kernels/jpeg_tile.hpp"

namespace pixfuse::cuda::device::jpeg {

/// Where a coefficient lies in the zigzag order, which runs along the diagonals, up and down in
/// turn. The second half is the first one, turned by 180 degrees.
PIXFUSE_INLINE int zigzag_place(int x, int y) {
  const bool is_turned = x + y >= kBlockSide;
  if (is_turned) x = 7 - x, y = 7 - y;
  const int diagonal = x + y;
  const int place = diagonal * (diagonal + 1) / 2 + (diagonal % 2 == 0 ? x : y);
  return is_turned ? 63 - place : place;
}

/// A thread's coefficients, in 16 bits each. Its words lie a row of threads apart, and so in a bank
/// of shared memory that no other lane uses.
struct Coefficients {
  static constexpr int kWords = kBlockSamples / 2;

  /// In bytes, for the coefficient of this number when they are counted row by row.
  static constexpr u32 offset_of(u32 number) { return number / 2 * kThreads * 4 + number % 2 * 2; }

  PIXFUSE_INLINE u32& word(int i) const { return reinterpret_cast<u32*>(first)[i * kThreads]; }

  PIXFUSE_INLINE void clear() const {
    PIXFUSE_UNROLL
    for (int i = 0; i < kWords; ++i) word(i) = 0;
  }

  /// `slot` has a coefficient's offset in its low half, and its quantisation step in its high one.
  /// A value that is too large by itself is stored as one that still is.
  PIXFUSE_INLINE void put(u32 slot, int value) {
    const int scaled = clamped(value * static_cast<int>(slot >> 16), -2 * kMostNorm, 2 * kMostNorm);
    energy += scaled * scaled;
    *reinterpret_cast<short*>(first + (slot & 0xffff)) = static_cast<short>(scaled);
  }

  PIXFUSE_INLINE void get(int (&values)[kBlockSamples]) const {
    order_memory();
    PIXFUSE_UNROLL
    for (int i = 0; i < kWords; ++i) {
      const u32 pair = word(i);
      values[2 * i] = static_cast<short>(pair);
      values[2 * i + 1] = static_cast<int>(pair) >> 16;
    }
  }

  u8* first;
  int energy;  ///< The sum of the squares.
};

/// Returns false if a run of zeros leads past the block's last coefficient.
PIXFUSE_INLINE bool read_ac(BitReader reader, const u16* table, const u32* slots,
                            Coefficients& coefficients) {
  u32 place = 0;
  do {
    const u32 bits = reader.peek();
    const Symbol symbol = Symbol::at(bits, table);
    reader.skip(symbol.length());
    place += symbol.advance();
    if (place >= kBlockSamples) return symbol.size() == 0;
    coefficients.put(slots[place], symbol.value(bits));
  } while (place < kBlockSamples - 1);
  return true;
}

PIXFUSE_INLINE void decode_blocks(const Batch& batch) {
  const FileTile tile = FileTile::of(batch);
  const File& file = tile.file;
  const Component* found = file.components;
  int number = tile.number;
  for (; number >= block_tiles(*found); ++found) number -= block_tiles(*found);
  const Component& component = *found;

  const int thread = thread_index();
  auto* table = reinterpret_cast<u16*>(shared_memory(0));
  auto* slots = reinterpret_cast<u32*>(shared_memory(kTableBytes));
  Coefficients coefficients{shared_memory(kTableBytes + 4 * (kBlockSamples + thread)), 0};
  start_copying_tables(table, file.tables + file.phases[component.first_phase].ac_table, 1);
  if (thread < kBlockSamples) {
    slots[zigzag_place(thread % kBlockSide, thread / kBlockSide)] =
        u32{component.quantisation[thread]} << 16 | Coefficients::offset_of(thread);
  }
  coefficients.clear();
  sync_block();

  const u32 block = number * kThreads + thread;
  const u32 y = block / component.blocks_across;
  const u32 x = block % component.blocks_across;
  if (y >= component.blocks_down) return;
  const u32 mcu = y / component.mcu_down * file.mcus_across + x / component.mcu_across;
  const u32 phase = component.first_phase + y % component.mcu_down * component.mcu_across +
                    x % component.mcu_across;
  const IndexEntry entry = load(file.index + mcu * file.mcu_blocks + phase);
  coefficients.put(slots[0], static_cast<short>(entry.dc));
  const bool is_valid = read_ac({settled(file.scan), entry.ac_bit}, table, slots, coefficients);
  if (!is_valid || coefficients.energy > kMostNorm * kMostNorm) return tile.decline();

  int values[kBlockSamples];
  coefficients.get(values);
  const int pitch = component.blocks_across * kBlockSide;
  u8* corner = settled(component.plane) + (i64{y} * pitch + x) * kBlockSide;
  if (!inverse_dct(values, corner, pitch)) tile.decline();
}

}  // namespace pixfuse::cuda::device::jpeg
