// Storing a page as indices into a palette again.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/codec.hpp"

namespace pixfuse::io {

using Rgba = std::array<std::uint8_t, 4>;

struct Indexed {
  std::vector<Rgba> palette;
  std::vector<std::byte> indices;  ///< A byte for each pixel.
  bool is_new = false;             ///< Whether the source's palette lacked a colour.
};

/// Uses the source's palette if that has all colours of the page, so that labels keep their
/// numbers, and else makes one of up to `most` colours. Nothing if there are more.
std::optional<Indexed> index_colours(const ConstView& page, const std::vector<Rgba>& source,
                                     std::size_t most, Remarks& remarks);

}  // namespace pixfuse::io
