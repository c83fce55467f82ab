#include "io/palette.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

namespace pixfuse::io {
namespace {

/// Fills in the indices. The palette may grow to `most` colours. Among entries of one colour, one
/// of `preferred` is taken.
bool look_up_colours(const ConstView& page, std::size_t most, std::string_view preferred,
                     Indexed& indexed) {
  const Format& format = page.format();
  std::unordered_map<std::uint32_t, std::size_t> places;
  for (const unsigned char i : preferred) {
    if (i < indexed.palette.size())
      places.emplace(std::bit_cast<std::uint32_t>(indexed.palette[i]), i);
  }
  for (std::size_t i = 0; i < indexed.palette.size(); ++i)
    places.emplace(std::bit_cast<std::uint32_t>(indexed.palette[i]), i);
  auto place = places.end();
  std::byte* index = indexed.indices.data();
  for (std::int64_t y = 0; y < format.height; ++y) {
    for (std::int64_t x = 0; x < format.width; ++x) {
      const Rgba colour = rgba_of(page.row(y) + x * format.channels, format);
      const auto key = std::bit_cast<std::uint32_t>(colour);
      if (place == places.end() || place->first != key) place = places.find(key);
      if (place == places.end()) {
        if (indexed.palette.size() >= most) return false;
        place = places.emplace(key, indexed.palette.size()).first;
        indexed.palette.push_back(colour);
      }
      *index++ = static_cast<std::byte>(place->second);
    }
  }
  return true;
}

}  // namespace

void record_used_indices(const ConstView& indices, const ConstView& colours, Native& native) {
  const Format& format = indices.format();
  const std::int64_t index_bytes = format.row_bytes() / format.width;
  const std::int64_t colour_bytes = colours.format().row_bytes() / format.width;
  std::vector<char> is_used(std::size_t{1} << 8 * sample_bytes(format.type));
  std::set<Rgba> seen;
  std::string& used = native.storage[std::string(kUsedIndices)];
  for (std::int64_t y = 0; y < format.height; ++y) {
    for (std::int64_t x = 0; x < format.width; ++x) {
      const std::byte* at = indices.row(y) + x * index_bytes;
      auto index = std::to_integer<std::size_t>(at[0]);
      if (format.type == Type::u16) index |= std::to_integer<std::size_t>(at[1]) << 8;
      if (std::exchange(is_used[index], 1) != 0) continue;
      if (index < 256) used += static_cast<char>(index);
      if (!seen.insert(rgba_of(colours.row(y) + x * colour_bytes, colours.format())).second)
        return native.lose(
            "the difference between indices of one colour (--palette indices keeps it)");
    }
  }
}

std::optional<Indexed> index_colours(const ConstView& page, const std::vector<Rgba>& source,
                                     std::size_t most, const Native& native, Remarks& remarks) {
  if (page.format().type == Type::u8) {
    Indexed indexed{source, std::vector<std::byte>(page.format().width * page.format().height)};
    if (look_up_colours(page, 0, native.text(kUsedIndices), indexed)) return indexed;
    indexed.palette.clear();
    indexed.is_new = true;
    if (look_up_colours(page, most, {}, indexed)) return indexed;
  }
  remarks.note("the result no longer fits a palette, so it was stored without one");
  return std::nullopt;
}

std::optional<Indexed> keep_indices(const ConstView& page, const std::vector<Rgba>& source,
                                    Remarks& remarks) {
  if (!holds_indices(page.format())) return std::nullopt;  // `losses_in_place` has named that
  Indexed indexed{source, std::vector<std::byte>(page.format().frame_bytes())};
  copy(page, View(indexed.indices.data(), page.format()));
  const auto highest = std::to_integer<std::size_t>(std::ranges::max(indexed.indices));
  if (highest < source.size()) return indexed;
  remarks.lose(kPaletteLoss, ", which has no colour for the index ", highest);
  return std::nullopt;
}

}  // namespace pixfuse::io
