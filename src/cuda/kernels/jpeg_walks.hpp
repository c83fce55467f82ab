// The two kernels that find where each block of a JPEG starts. A thread has one subsequence.
#pragma once

#include "cuda/kernels/jpeg_huffman.hpp"
#include "cuda/kernels/jpeg_tile.hpp"

namespace pixfuse::cuda::device::jpeg {

/// With the file's tables in shared memory. All threads call it.
PIXFUSE_INLINE Walker walker_for(const File& file) {
  auto* tables = reinterpret_cast<u16*>(shared_memory(0));
  auto* phases = reinterpret_cast<Phase*>(shared_memory(kMostTables * kTableBytes));
  start_copying_tables(tables, file.tables, file.table_count);
  if (thread_index() < kMostBlocksInMcu) phases[thread_index()] = file.phases[thread_index()];
  sync_block();
  return {settled(file.scan), tables, phases, file.period};
}

/// Each thread guesses that an MCU starts where its subsequence does. That is wrong, but a walk
/// soon falls into step, and so its exit is often right. In each further round, a thread walks
/// again if the one before it has come to another exit.
///
/// Where the bits repeat, a walk can stay out of step for good, and each round would mend just one.
/// So the rounds are few, and the host mends what is left.
PIXFUSE_INLINE void synchronise(const Batch& batch) {
  constexpr int kMostRounds = 8;
  const FileTile tile = FileTile::of(batch);
  const File& file = tile.file;
  const Walker walker = walker_for(file);
  auto* exits = reinterpret_cast<Boundary*>(shared_memory(kWalkSharedBytes));

  const int thread = thread_index();
  const int mine = tile.number * kTileSubsequences - kLeadIn + thread;
  const bool exists = mine >= 0 && mine < file.subsequences;
  const u32 cut = exists ? file.cuts[mine] : kStartsInterval;
  const u32 end = exists ? bit_of(file.cuts[mine + 1]) : 0;
  const bool follows = thread > 0 && cut == bit_of(cut) && !file.is_placed;

  Walk walk{{bit_of(cut), 0}, {}, 0, 0};
  if (exists && file.is_placed) walk.entry = file.placed[mine].entry;
  bool is_due = true;
  PIXFUSE_KEEP_LOOP
  for (int round = 1;; ++round) {
    if (is_due) walk = walker.walk_to(walk.entry, end);
    if (round == kMostRounds) break;
    exits[thread] = walk.exit;
    sync_block();
    is_due = follows && !is_same(exits[thread - 1], walk.entry);
    if (is_due) walk.entry = exits[thread - 1];
    if (!sync_block_or(is_due)) break;
  }
  if (exists && thread >= kLeadIn) file.walks[mine] = walk;
}

/// Walks the true path once more, to fill the index. It declines a file with an invalid code, a DC
/// value of over 16 bits, or a restart interval that does not end in the last byte of its data.
PIXFUSE_INLINE void index_blocks(const Batch& batch) {
  const FileTile tile = FileTile::of(batch);
  const File& file = tile.file;
  const Walker walker = walker_for(file);
  const int mine = tile.number * kThreads + thread_index();
  if (mine >= file.subsequences) return;
  const PlacedWalk placed = file.placed[mine];
  if (placed.blocks == 0) return;

  IndexEntry* index = settled(file.index) + placed.first_block;
  Walk walk{placed.entry, {}, placed.dc, 0};
  u32 dc_bits = 0;
  const bool is_valid = walker.walk(
      walk,
      [&](u32 bit, Phase phase) {
        const int dc = dc_of(walk.dc, phase.dc_shift);
        dc_bits |= dc + 0x8000;
        index[walk.blocks] = {bit, dc};
      },
      [&](u32) { return walk.blocks < placed.blocks; });
  const bool ends_well = placed.interval_end == 0 || placed.interval_end - walk.exit.bit < 8;
  if (!is_valid || dc_bits > 0xffff || !ends_well) tile.decline();
}

}  // namespace pixfuse::cuda::device::jpeg
