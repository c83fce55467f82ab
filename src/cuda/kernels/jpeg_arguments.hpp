// What the host tells the JPEG decoder's kernels. Both sides compile this file. docs/jpeg.md has
// the method, and the terms are those of the standard, ITU-T T.81.
//
// A `block` here is 8x8 samples. What CUDA calls a block is a `tile` of work.
#pragma once

#include "cuda/kernels/arguments.hpp"

namespace pixfuse::cuda::device::jpeg {

inline constexpr int kBlockSide = 8;
inline constexpr int kBlockSamples = kBlockSide * kBlockSide;
inline constexpr int kMostComponents = 3;
inline constexpr int kMostBlocksInMcu = 10;

/// A symbol is a code of up to 16 bits, and a value of up to 15.
inline constexpr int kMostBlockBytes = kBlockSamples * 31 / 8;
/// A walk ends with a whole block, and loads three words ahead, so this much follows each scan.
inline constexpr int kScanPadding = kMostBlockBytes + 24;

/// A Huffman table has an entry for each value of the next `kRootBits`, and then subtables for
/// longer codes. Those have an entry for each of at most 256 codes, and some to spare where the
/// length changes.
inline constexpr int kRootBits = 10;
inline constexpr int kTableEntries = (1 << kRootBits) + 512;
inline constexpr int kTableBytes = 2 * kTableEntries;
inline constexpr int kMostTables = 2 * kMostComponents;

/// A tile also walks so many subsequences before its own, to be in step when it reaches them.
inline constexpr int kLeadIn = 4;
inline constexpr int kTileSubsequences = kThreads - kLeadIn;
/// The side of a tile of pixels.
inline constexpr int kTilePixels = 64;

/// The start of a block in a scan.
struct alignas(8) Boundary {
  u32 bit;
  u32 phase;  ///< Which block of its MCU it is.
};

constexpr bool is_same(Boundary a, Boundary b) { return a.bit == b.bit && a.phase == b.phase; }

/// A number for each component, in `kDcBits` each. One addition adds all three. A negative number
/// borrows from the next, which `dc_of` undoes.
using DcSums = u64;
inline constexpr int kDcBits = 21;

constexpr int dc_of(DcSums sums, int shift) {
  constexpr u32 kHalf = 1U << (kDcBits - 1);
  constexpr DcSums kHalves = kHalf | DcSums{kHalf} << kDcBits | DcSums{kHalf} << 2 * kDcBits;
  return static_cast<int>(static_cast<u32>((sums + kHalves) >> shift) % (2 * kHalf) - kHalf);
}

/// A scan is cut into subsequences, one for each thread. This is the first bit of one, with this
/// flag if a restart interval starts there, and so a block too.
inline constexpr u32 kStartsInterval = 1U << 31;
constexpr u32 bit_of(u32 cut) { return cut & ~kStartsInterval; }

/// The blocks that start in a subsequence, if the first of them starts at `entry`.
struct alignas(16) Walk {
  Boundary entry;
  Boundary exit;
  DcSums dc;  ///< The sums of their differences.
  u32 blocks;
};

/// The same once it is known to be true, and has its place in the scan.
struct alignas(16) PlacedWalk {
  Boundary entry;
  DcSums dc;  ///< The predictions for its first blocks.
  u32 first_block;
  u32 blocks;
  u32 interval_end;  ///< If it ends a restart interval, the bit where that ends; otherwise 0.
};

/// What it takes to decode one block by itself.
struct alignas(8) IndexEntry {
  u32 ac_bit;
  int dc;
};

/// How one block of an MCU is coded.
struct alignas(16) Phase {
  u32 ac_table;  ///< The index of its first entry.
  u32 dc_shift;  ///< Of its component, in `DcSums`.
  u32 next;
  u32 next_dc_table;  ///< That of the next phase, so that the end of a block waits for no load.
};

struct Component {
  u8* plane;  ///< Whole blocks, with no gap between rows.
  int width;  ///< In samples.
  int height;
  int blocks_across;
  int blocks_down;
  int mcu_across;  ///< Its blocks in an MCU.
  int mcu_down;
  int first_phase;
  int zoom_x;  ///< The pixels that a sample covers.
  int zoom_y;
  int smooths_x;  ///< Whether samples are interpolated along that axis, or repeated.
  int smooths_y;
  u16 quantisation[kBlockSamples];  ///< Row by row.
};

constexpr int block_tiles(const Component& component) {
  return (component.blocks_across * component.blocks_down + kThreads - 1) / kThreads;
}

struct alignas(16) File {
  const u32* scan;  ///< Without stuffed zeros and markers.
  const u16* tables;
  const u32* cuts;  ///< One for each subsequence, and then the end of the scan.
  Walk* walks;
  PlacedWalk* placed;
  IndexEntry* index;  ///< In the order of the scan.
  u8* pixels;         ///< Upright.
  i64 pitch;
  int table_count;
  int subsequences;
  int is_placed;  ///< Whether walks start from the entries in `placed`, rather than from guesses.
  int width;      ///< As it is stored.
  int height;
  int orientation;  ///< As in EXIF.
  int is_ycbcr;
  int mcus_across;
  int mcu_blocks;
  u32 period;  ///< The phases that walks go round through.
  int component_count;
  Phase phases[kMostBlocksInMcu];
  Component components[kMostComponents];
};

/// The argument of each kernel.
struct Batch {
  const File* files;
  const u32* first_tiles;  ///< For each file, the place in the grid where its tiles start.
  u32* declined;           ///< For each file, not 0 if it must be left to libjpeg.
  u32 count;
};

inline constexpr int kWalkSharedBytes =
    kMostTables * kTableBytes + kMostBlocksInMcu * sizeof(Phase);
inline constexpr int kSynchroniseSharedBytes = kWalkSharedBytes + kThreads * sizeof(Boundary);
inline constexpr int kBlocksSharedBytes = kTableBytes + (4 + kThreads * 2) * kBlockSamples;
inline constexpr int kPixelsSharedBytes = kTilePixels * (kTilePixels + 1) * 4;

}  // namespace pixfuse::cuda::device::jpeg
