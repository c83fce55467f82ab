#include "cuda/layout.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "core/numbers.hpp"

namespace pixfuse::cuda {
namespace {

using device::kChunkBytes;
using device::kThreads;
using device::kWarps;
using device::kWordBytes;

/// What a block may have on every GPU from sm_75 on.
constexpr int kMostSharedBytes = 64 << 10;

constexpr int kWidestRowBytes = 1024;
constexpr int kTallest = 128;

/// A pass of points alone gains nothing from larger blocks.
constexpr int kSharedBytesForPoints = 17 << 10;

// Costs, in instructions of a warp. These and the two slowdowns were fitted to sweeps on an H100.
constexpr double kCostOfStarting = 120;
constexpr double kCostOfBarrier = 20;
constexpr double kCostOfChunk = 12;
constexpr double kCostOfRow = 2;
constexpr double kCostOfByteInCache = 0.1;
constexpr double kCostOfByteInMemory = 0.3;

/// Shared memory is taken from the cache that holds loads under way, and leaves fewer blocks.
constexpr double kSlowdownWithMostSharedBytes = 0.4;
/// For each further time that a thread has to wait for its loads.
constexpr double kSlowdownPerWait = 0.3;

/// What the link's input must hold for it to give this.
Region input_needed(const Link& link, const Region& output) {
  Reach reach = link.reach;
  if (link.padding && link.padding->rule == BorderRule::mirror) {
    // Past the far edge, a mirror repeats pixels from as far back as the window reaches forward.
    reach.left = std::max(reach.left, reach.right);
    reach.top = std::max(reach.top, reach.bottom);
  }
  return {output.left - reach.left, output.top - reach.top, output.right + reach.right,
          output.bottom + reach.bottom};
}

/// Starts on a multiple of `alignment`, and is a multiple of `step` wide.
Region in_bytes(const Region& pixels, int channels, int alignment, int step) {
  const int left = round_down(pixels.left * channels, alignment);
  return {left, pixels.top, left + round_up(pixels.right * channels - left, step), pixels.bottom};
}

/// The strips that keep a block busy for the shortest time, and what each warp then costs.
std::pair<Strips, double> share_out(const Link& link, const Region& needed) {
  const StripShape shape = link.stage->shape();
  const Region wanted = in_bytes(needed, link.output_channels, kWordBytes, shape.bytes);
  const int across = wanted.width() / shape.bytes;
  const int at_once = kWarps * shape.per_warp;
  const double points_per_row =
      cost_of(link.points) * shape.bytes * shape.per_warp / (kWordBytes * device::kLanes);

  std::pair<Strips, double> best{{}, std::numeric_limits<double>::infinity()};
  const int fewest = ceil_div(wanted.height(), shape.most_rows);
  for (int parts = fewest; parts <= std::min(wanted.height(), fewest + at_once / across + 1);
       ++parts) {
    const int rows = round_up(ceil_div(wanted.height(), parts), shape.row_multiple);
    const int down = ceil_div(wanted.height(), rows);
    // Idle warps issue nothing, but they hold a place that others could use.
    const int busy = ceil_div(across * down, shape.per_warp);
    const double turns = (busy + round_up(busy, kWarps)) / (2.0 * kWarps);
    const double cost = turns * (link.stage->cost(rows) + rows * points_per_row);
    if (cost < best.second) {
      const Region covered{wanted.left, wanted.top, wanted.right, wanted.top + down * rows};
      best = {{covered, shape.bytes, rows}, cost};
    }
  }
  return best;
}

/// The chunks that a thread moves when its block reads or stores this region.
int turns_over(const Region& bytes) {
  return ceil_div(bytes.height(), kThreads / (bytes.width() / kChunkBytes));
}

/// Tiles take turns in two buffers. A stage may read past the end of a row, into the next, but
/// never into the buffer that it writes.
void place_tiles(const Chain& chain, Layout& layout) {
  std::array<int, 2> buffers{};
  for (std::size_t i = 0; i < layout.tiles.size(); ++i) {
    Tile& tile = layout.tiles[i];
    Region read = tile.written;
    if (i < chain.links.size()) {
      read = chain.links[i].stage->reads(layout.strips[i].covered);
    } else if (chain.stores) {
      read.right += kChunkBytes;  // for rows that are not aligned
    }
    tile.pitch = (ceil_div(tile.written.width(), kChunkBytes) | 1) * kChunkBytes;
    const auto begin = [&](const Region& region) { return region.top * tile.pitch + region.left; };
    const auto end = [&](const Region& region) {
      return (region.bottom - 1) * tile.pitch + region.right;
    };
    tile.origin = round_up(-std::min(begin(tile.written), begin(read)), kChunkBytes);
    const int size = round_up(tile.origin + std::max(end(tile.written), end(read)), kChunkBytes);
    buffers[i % 2] = std::max(buffers[i % 2], size);
  }
  for (std::size_t i = 1; i < layout.tiles.size(); i += 2) layout.tiles[i].origin += buffers[0];
  layout.shared_bytes = buffers[0] + buffers[1];
}

std::optional<Layout> lay_out(const Chain& chain, int width, int height, int words_in_flight) {
  const std::size_t count = chain.links.size();
  Layout layout{width, height, std::vector<Tile>(count + 1), std::vector<Strips>(count)};
  double per_warp = kCostOfStarting;

  layout.tiles[count].needed = {0, 0, width, height};
  for (std::size_t i = count; i-- > 0;) {
    const Link& link = chain.links[i];
    Tile& output = layout.tiles[i + 1];
    const auto [strips, cost] = share_out(link, output.needed);
    layout.strips[i] = strips;
    output.written = link.stage->writes(strips.covered);
    layout.tiles[i].needed = input_needed(link, output.needed);
    per_warp += cost + kCostOfBarrier;
  }
  const Region read = in_bytes(layout.tiles[0].needed, chain.channels, kChunkBytes, kChunkBytes);
  if (read.width() > kThreads * kChunkBytes) return std::nullopt;
  layout.tiles[0].written = read;
  place_tiles(chain, layout);

  const int ratio = chain.stored_channels / chain.channels;
  const int output_bytes = chain.stores ? chain.output_channels() : 0;
  per_warp += turns_over(read) * (kCostOfChunk + 2 * ratio + 4 * cost_of(chain.leading));
  if (chain.stores) per_warp += turns_over({0, 0, width * output_bytes, height}) * kCostOfChunk;
  const double per_block = kWarps * (per_warp + kCostOfRow * height) +
                           kCostOfByteInCache * ratio * read.width() * read.height();
  const double waits = std::max(4.0 * ratio * turns_over(read) / words_in_flight - 1, 0.0);
  const double slowdown =
      (1 + kSlowdownPerWait * waits) *
      (1 + kSlowdownWithMostSharedBytes * layout.shared_bytes / kMostSharedBytes);
  layout.cost = slowdown * per_block / (width * height) +
                kCostOfByteInMemory * (chain.stored_channels + output_bytes);
  layout.words_in_flight = words_in_flight;
  return layout;
}

std::optional<Layout> cheapest_within(const Chain& chain, const Tuning& tuning, int shared_bytes) {
  const int first_width = tuning.width > 0 ? tuning.width : 32;
  const int last_width = tuning.width > 0 ? tuning.width : kWidestRowBytes / chain.channels;
  const int first_height = tuning.height > 0 ? tuning.height : 8;
  const int last_height = tuning.height > 0 ? tuning.height : kTallest;

  std::optional<Layout> best;
  for (int width = first_width; width <= last_width; width += 16) {
    for (int height = first_height; height <= last_height; height += 4) {
      std::optional<Layout> layout = lay_out(chain, width, height, tuning.words_in_flight);
      if (!layout || layout->shared_bytes > shared_bytes) break;
      if (!best || layout->cost < best->cost) best = std::move(layout);
    }
  }
  return best;
}

}  // namespace

std::optional<Layout> choose_layout(const Chain& chain, const Tuning& tuning) {
  if (chain.links.empty() && tuning.width == 0)
    return cheapest_within(chain, tuning, kSharedBytesForPoints);
  constexpr double kWorthFewerBlocks = 0.8;
  std::optional<Layout> usual = cheapest_within(chain, tuning, tuning.shared_bytes);
  std::optional<Layout> large = cheapest_within(chain, tuning, kMostSharedBytes);
  return usual && large && large->cost > kWorthFewerBlocks * usual->cost ? usual : large;
}

}  // namespace pixfuse::cuda
