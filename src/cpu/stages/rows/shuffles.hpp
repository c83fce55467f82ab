// Turns moves of single bytes into shuffles of vectors.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "cpu/kernels/kernels.hpp"

namespace pixfuse::cpu {

struct ByteMove {
  Index from;
  Index to;
};

/// Makes a shuffle of vectors of `width` bytes, which does as many of the first moves as it can,
/// and returns their number. The targets must rise. It reads nothing beyond `source_bytes`, or
/// `width`.
inline std::size_t fit_shuffle(std::span<const ByteMove> moves, Index source_bytes, int width,
                               Shuffle& shuffle) {
  constexpr int kLane = Shuffle::kLaneBytes;
  constexpr int kInBlock = Shuffle::kBlockBytes / kLane;
  const Index to = moves.front().to;
  Index least = moves.front().from;
  Index greatest = least;
  std::size_t count = 0;
  for (; count < moves.size() && moves[count].to - to < width; ++count) {
    const Index from = moves[count].from;
    if (std::max(greatest, from) - std::min(least, from) >= width) break;
    least = std::min(least, from);
    greatest = std::max(greatest, from);
  }
  const Index from = std::min(least, std::max<Index>(source_bytes - width, 0));
  shuffle = {.from = static_cast<std::int32_t>(from), .to = static_cast<std::int32_t>(to)};
  if (width == Shuffle::kBlockBytes) {
    for (const ByteMove& move : moves.first(count))
      shuffle.picks[move.to - to] = static_cast<Byte>(move.from - from);
    return count;
  }

  // Each lane of the result is made in the present block, or else starts the next.
  int block = 0;
  int made = 0;
  u32 dealt = 0;  // a bit for each lane of the source that the block has
  std::array<int, Shuffle::kMostBytes / kLane> place_of{};
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    const Index lane = (moves[first].to - to) / kLane;
    u32 needed = 0;
    for (; end < count && (moves[end].to - to) / kLane == lane; ++end)
      needed |= 1U << (moves[end].from - from) / kLane;
    if (made == kInBlock || std::popcount(dealt | needed) > kInBlock) {
      if (++block == width / Shuffle::kBlockBytes) return first;
      made = 0;
      dealt = 0;
    }
    const int slot = block * kInBlock + made++;
    shuffle.pack[lane] = static_cast<Byte>(slot);
    for (const ByteMove& move : moves.subspan(first, end - first)) {
      const Index source = (move.from - from) / kLane;
      if ((dealt >> source & 1) == 0) {
        place_of[source] = std::popcount(dealt);
        shuffle.deal[block * kInBlock + place_of[source]] = static_cast<Byte>(source);
        dealt |= 1U << source;
      }
      shuffle.picks[slot * kLane + (move.to - to) % kLane] =
          static_cast<Byte>(place_of[source] * kLane + (move.from - from) % kLane);
    }
  }
  return count;
}

}  // namespace pixfuse::cpu
