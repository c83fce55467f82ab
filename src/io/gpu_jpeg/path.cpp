#include "io/gpu_jpeg/path.hpp"

#include <algorithm>

namespace pixfuse::io {
namespace {

/// How often the bits from `start` to `next` come again from there on, and wholly before `end`.
std::uint32_t count_repeats(const std::uint32_t* scan, std::uint32_t start, std::uint32_t next,
                            std::uint32_t end) {
  constexpr std::uint32_t kStep = 31;
  kernels::BitReader earlier(scan, start);
  kernels::BitReader later(scan, next);
  while (later.bit() < end && earlier.peek() == later.peek()) {
    earlier.skip(kStep);
    later.skip(kStep);
  }
  return (std::min(later.bit(), end) - next) / (next - start);
}

/// As `Walker::walk_to`. The MCUs of a flat area have the same bits, so it walks only the first.
kernels::Walk walk_on_host(const kernels::Walker& walker, kernels::Boundary entry,
                           std::uint32_t end) {
  kernels::Walk all{entry, entry, 0, 0};
  while (all.exit.bit < end) {
    kernels::Walk round{all.exit, {}, 0, 0};
    walker.walk(
        round, [](std::uint32_t, kernels::Phase) {},
        [&](std::uint32_t bit) { return bit < end && round.blocks < walker.period; });
    const auto [start, next] = std::pair(round.entry.bit, round.exit.bit);
    const std::uint32_t times = 1 + (next < end ? count_repeats(walker.scan, start, next, end) : 0);
    all.exit = {start + times * (next - start), round.exit.phase};
    all.blocks += times * round.blocks;
    all.dc += times * round.dc;
  }
  return all;
}

}  // namespace

std::optional<std::int64_t> join_walks(const BaselineJpeg& jpeg, const kernels::Walker& walker,
                                       std::span<const std::uint32_t> cuts,
                                       std::span<const kernels::Walk> walks,
                                       std::span<kernels::PlacedWalk> placed) {
  using kernels::bit_of;
  const auto mcu_blocks = static_cast<std::uint32_t>(jpeg.mcu.size());
  const std::int64_t interval_blocks = jpeg.interval_mcus * mcu_blocks;
  std::int64_t replaced = 0;
  std::uint32_t block = 0;
  for (std::size_t i = 0; i < walks.size();) {
    std::size_t end = i + 1;
    while (cuts[end] == bit_of(cuts[end])) ++end;
    const auto end_block =
        static_cast<std::uint32_t>(std::min(block + interval_blocks, jpeg.blocks()));
    kernels::Boundary entry{bit_of(cuts[i]), 0};
    kernels::DcSums dc = 0;
    for (; i < end && block < end_block; ++i) {
      const bool is_true = is_same(walks[i].entry, entry);
      const kernels::Walk walk =
          is_true ? walks[i] : walk_on_host(walker, entry, bit_of(cuts[i + 1]));
      replaced += is_true ? 0 : 1;
      // The bits that fill an interval's last byte are taken for one more block.
      const std::uint32_t blocks = std::min(walk.blocks, end_block - block);
      placed[i] = {{entry.bit, block % mcu_blocks},
                   dc,
                   block,
                   blocks,
                   block + blocks == end_block ? bit_of(cuts[end]) : 0};
      block += blocks;
      entry = walk.exit;
      dc += walk.dc;
    }
    if (block < end_block) return std::nullopt;
    for (; i < end; ++i) placed[i] = {{bit_of(cuts[i + 1]), 0}, 0, block, 0, 0};
  }
  return replaced;
}

}  // namespace pixfuse::io
