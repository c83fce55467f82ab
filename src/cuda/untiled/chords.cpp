// See kernels/chords.hpp.
#include <algorithm>

#include "core/numbers.hpp"
#include "cuda/untiled/window.hpp"

namespace pixfuse::cuda {
namespace {

/// Beyond this, van Herk's method is faster for a rectangle.
constexpr int kLongestChordSide = 171;

/// The words of a lane. A fifth of a strip is halo, unless that takes too many registers.
int run_for(int width) {
  constexpr int kMostWords = 48;
  return std::min(round_up(ceil_div(5 * width, device::kLanes), 4), kMostWords);
}

/// How often the result is widened after each pair of rows, from the middle out.
std::vector<int> widenings_of(const Rank& rank) {
  const int pairs = (rank.reach.height() + 1) / 2;
  const auto half_chord = [&](int pair) {
    if (pair == pairs) return 0;
    return rank.disk ? disk_reach(rank.reach.left, pair) : (rank.reach.width() - 1) / 2;
  };
  std::vector<int> widenings(pairs);
  for (int pair = 0; pair < pairs; ++pair)
    widenings[pair] = half_chord(pair) - half_chord(pair + 1);
  return widenings;
}

}  // namespace

bool goes_by_chords(const Rank& rank) {
  return rank.disk || std::max(rank.reach.width(), rank.reach.height()) <= kLongestChordSide;
}

std::vector<Launch> chord_launches(UntiledWindow window) {
  const Format& format = window.format;
  const Rank& rank = *window.node.as<Rank>();
  const int run = run_for(rank.reach.width());
  const int strip_bytes = device::kLanes * run * device::kWordBytes;
  const std::int64_t strips =
      ceil_div(format.width, device::kLanes * run - (rank.reach.width() - 1)) * format.channels;
  const std::int64_t band_rows =
      ceil_div(format.height, device::kWordBytes / sample_bytes(format.type));
  const std::int64_t packed_rows = band_rows + rank.reach.height() - 1;
  window.slots.push_back(window.buffers.temporary(strips * strip_bytes, packed_rows));

  const auto launch = [&](const char* name, bool flag, const std::vector<int>& table,
                          std::int64_t warps_down, int shared_bytes) {
    KernelWriter kernel(window.buffers);
    kernel.include("chords.hpp");
    const std::string type = instance(name, to_string(format.type), run, literal(flag));
    kernel.run(window.write(kernel, type, rank.reach, as_bytes(table)), UntiledWindow::kBlock);
    return std::move(kernel).finish(
        {format.width, format.height, strips, ceil_div(warps_down, device::kWarps)}, shared_bytes);
  };
  const bool has_fill = !resolve(window.border.rule, -1, 1);
  return {launch("PackBands", has_fill, {}, ceil_div(packed_rows, device::kPackedRows), 0),
          launch("ChordByChord", rank.keep == Rank::Keep::greatest, widenings_of(rank), band_rows,
                 device::kWarps * strip_bytes)};
}

}  // namespace pixfuse::cuda
