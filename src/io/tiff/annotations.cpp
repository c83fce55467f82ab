#include "io/tiff/annotations.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace pixfuse::io {

const Microscopy& Annotations::of_channel(std::int64_t channel) const {
  static const Microscopy kNothing;
  if (channels.empty()) return kNothing;
  return channels[channel < std::ssize(channels) ? channel : 0];
}

Microscopy Annotations::at(std::int64_t page, std::int64_t channel) const {
  Microscopy microscopy = of_channel(channel);
  const auto found = pages.find(page);
  if (found == pages.end()) return microscopy;
  microscopy.label = found->second.label;
  microscopy.time = found->second.time;
  microscopy.exposure = found->second.exposure;
  microscopy.stage = found->second.stage;
  return microscopy;
}

void Annotations::add(std::int64_t page, std::int64_t channel, Microscopy microscopy) {
  OfPage own{std::exchange(microscopy.label, {}), std::exchange(microscopy.time, {}),
             std::exchange(microscopy.exposure, {}), std::exchange(microscopy.stage, {})};
  if (own != OfPage()) pages.emplace(page, std::move(own));
  if (channel == std::ssize(channels)) channels.push_back(std::move(microscopy));
}

std::vector<std::uint8_t> ramp_to(std::array<std::uint8_t, 3> colour) {
  std::vector<std::uint8_t> table;
  for (const int top : colour) {
    for (int level = 0; level < kTableLevels; ++level) table.push_back(level * top / 255);
  }
  return table;
}

std::vector<std::uint8_t> inverting_table() {
  std::vector<std::uint8_t> table = ramp_to({255, 255, 255});
  std::ranges::reverse(table);
  return table;
}

std::optional<std::array<std::uint8_t, 3>> colour_of_ramp(const std::vector<std::uint8_t>& table) {
  if (std::ssize(table) != 3 * kTableLevels) return std::nullopt;
  const std::array colour{table[kTableLevels - 1], table[2 * kTableLevels - 1], table.back()};
  const auto is_close = [](int a, int b) { return std::abs(a - b) <= 1; };  // programs round apart
  if (!std::ranges::equal(table, ramp_to(colour), is_close)) return std::nullopt;
  return colour;
}

}  // namespace pixfuse::io
