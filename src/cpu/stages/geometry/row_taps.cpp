#include "cpu/stages/geometry/row_taps.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "cpu/stages/estimates.hpp"

namespace pixfuse::cpu {
namespace {

/// What bundles take for so many samples, in the time of one tap of one lane of a group. A group
/// takes about one tap more than it has.
double cost_of_bundles(double source, double results, double taps) {
  return 2.2 * source + results * (1.5 + 0.8 * taps);
}

}  // namespace

std::optional<RowTapsTable> RowTapsTable::of(std::span<const Blend> blends, Span source,
                                             const Format& input, int vector_bytes) {
  const bool in_pairs = input.type == Type::u16;
  const Index channels = input.channels;
  const Index size = sample_bytes(input.type);
  const Index pixel = input.pixel_bytes();
  const Index lanes = vector_bytes / (input.type == Type::f32 ? 8 : 4);
  Index taps = 1;
  for (const Blend& blend : blends) taps = std::max(taps, std::ssize(blend.weights));
  if (in_pairs) taps = round_up(taps, Index{2});
  // Each tap loads the vector that lies a pixel beyond the one before.
  const Index last_first = source.size() - taps;
  const Index last_from = (last_first + 1) * pixel - vector_bytes;
  if (taps > kMostTaps || last_from < 0) return std::nullopt;

  const auto first_of = [&](const Blend& blend) {
    return std::min(blend.first - source.begin, last_first);
  };
  const Index samples = std::ssize(blends) * channels;
  // Calls `body(lane, blend, byte)` for the samples of a group, until it returns false.
  const auto for_each_lane = [&](Index first, Index end, auto body) {
    const Blend* blend = &blends[first / channels];
    for (Index lane = 0, channel = first % channels; lane < std::min(lanes, end - first); ++lane) {
      if (!body(lane, *blend, first_of(*blend) * pixel + channel * size)) return;
      if (++channel == channels) channel = 0;
      if (channel == 0) ++blend;
    }
  };
  RowTapsTable table;
  for (Index next = 0; next < samples;) {
    Span bytes;
    const Index first = next;
    for_each_lane(first, samples, [&](Index, const Blend&, Index byte) {
      const Span wider = hull(bytes, {byte, byte + size});
      if (wider.size() > vector_bytes) return false;
      bytes = wider;
      ++next;
      return true;
    });
    table.groups_.push_back({static_cast<std::int32_t>(std::min(bytes.begin, last_from)),
                             static_cast<std::int32_t>(first)});
  }
  const Index groups = std::ssize(table.groups_);
  const Index count = groups * (1 + taps) * lanes;
  if (real(count) > cost_of_bundles(real(source.size() * channels), real(samples), real(taps)))
    return std::nullopt;

  std::int32_t* numbers = table.numbers_.reserve(count);
  for (Index g = 0; g < groups; ++g, numbers += (1 + taps) * lanes) {
    const RowTaps::Group group = table.groups_[g];
    std::int32_t* weights = numbers + lanes;
    std::fill_n(numbers, lanes, 0);
    std::fill_n(weights, taps * lanes, input.type == Type::f32 ? RowTaps::kAbsent : 0);
    const Index end = g + 1 < groups ? table.groups_[g + 1].to : samples;
    for_each_lane(group.to, end, [&](Index lane, const Blend& blend, Index byte) {
      numbers[lane] = static_cast<std::int32_t>(byte - group.from);
      Index tap = blend.first - source.begin - first_of(blend);
      for (const std::int32_t weight : blend.weights) weights[tap++ * lanes + lane] = weight;
      return true;
    });
  }
  table.taps_ = taps;
  table.pixel_bytes_ = pixel;
  table.bytes_ = count * Index{sizeof(std::int32_t)} +
                 static_cast<Index>(table.groups_.capacity() * sizeof(RowTaps::Group));
  return table;
}

double RowTapsTable::most_bytes(double results, double source, double taps) {
  const double numbers = cost_of_bundles(source, results, std::min<double>(taps + 1, kMostTaps));
  return kLeastBytes + sizeof(std::int32_t) * numbers + 3 * sizeof(RowTaps::Group) * results;
}

}  // namespace pixfuse::cpu
