#include "io/palette.hpp"

#include <unordered_map>

namespace pixfuse::io {
namespace {

/// Fills in the indices. The palette may grow to `most` colours.
bool look_up_colours(const ConstView& page, std::size_t most, Indexed& indexed) {
  const Format format = page.format();
  std::unordered_map<std::uint32_t, std::size_t> places;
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

/// The filler at the end of a palette does not count.
bool repeats_a_colour(std::vector<Rgba> palette) {
  const Rgba filler = palette.back();
  while (!palette.empty() && palette.back() == filler) palette.pop_back();
  std::ranges::sort(palette);
  return std::ranges::adjacent_find(palette) != palette.end();
}

}  // namespace

std::optional<Indexed> index_colours(const ConstView& page, const std::vector<Rgba>& source,
                                     std::size_t most, Remarks& remarks) {
  if (page.format().type == Type::u8) {
    Indexed indexed{source, std::vector<std::byte>(page.format().width * page.format().height)};
    if (look_up_colours(page, 0, indexed)) {
      if (repeats_a_colour(source))
        remarks.note("the palette repeats a colour, whose pixels now share its first index");
      return indexed;
    }
    indexed.palette.clear();
    indexed.is_new = true;
    if (look_up_colours(page, most, indexed)) return indexed;
  }
  remarks.note("the result no longer fits a palette, so it was stored without one");
  return std::nullopt;
}

}  // namespace pixfuse::io
