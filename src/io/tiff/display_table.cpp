#include "io/tiff/display_table.hpp"

#include <tiff.h>

#include <algorithm>

#include "io/tiff/annotations.hpp"

namespace pixfuse::io {

std::vector<std::uint8_t> read_display_table(const DirectoryChain& chain, std::int64_t directory) {
  const std::vector<TagField> fields = chain.fields(directory);
  if (chain.shape(fields).samples > 1 || chain.number(fields, TIFFTAG_BITSPERSAMPLE) < 8) return {};
  const std::optional<TagField> map = find_field(fields, TIFFTAG_COLORMAP);
  const std::int64_t entries = map && map->type == TIFF_SHORT ? map->count / 3 : 0;
  if (entries < kTableLevels || !chain.reader().holds(*map)) {
    const bool inverts = chain.number(fields, TIFFTAG_PHOTOMETRIC, -1) == PHOTOMETRIC_MINISWHITE;
    return inverts ? inverting_table() : std::vector<std::uint8_t>();
  }
  // Bio-Formats gives each value of a 16-bit page an entry, where ImageJ always has 256.
  std::vector<std::int64_t> levels;
  for (int colour = 0; colour < 3; ++colour) {
    for (int level = 0; level < kTableLevels; ++level)
      levels.push_back(chain.reader().number(*map, colour * entries + level * (entries - 1) / 255));
  }
  // Some programs write levels of 8 bits, rather than of 16.
  const int shift = std::ranges::max(levels) > 255 ? 8 : 0;
  std::vector<std::uint8_t> table;
  table.reserve(levels.size());
  for (const std::int64_t level : levels) table.push_back(level >> shift);
  return table;
}

void set_display_table(TiffDirectory& tags, SampleCode code,
                       const std::vector<std::uint8_t>& table) {
  if (code.bits < 8) return;
  if (table == inverting_table())
    return tags.set_shorts(TIFFTAG_PHOTOMETRIC, {PHOTOMETRIC_MINISWHITE});
  std::vector<int> map(table.begin(), table.end());
  for (int& level : map) level <<= 8;
  tags.set_shorts(TIFFTAG_COLORMAP, map);
  // As ImageJ does: a deeper page stays gray for other programs, whose palettes would need more.
  if (code == SampleCode::of(Type::u8)) tags.set_shorts(TIFFTAG_PHOTOMETRIC, {PHOTOMETRIC_PALETTE});
}

}  // namespace pixfuse::io
