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

/// Records which indices a page uses, given the page as both. If two of them have one colour, that
/// is a loss: they may be labels.
void record_used_indices(const ConstView& indices, const ConstView& colours, Native& native);

/// Uses the source's palette if that has all colours of the page, so that labels keep their
/// numbers, and else makes one of up to `most` colours. Nothing if there are more.
std::optional<Indexed> index_colours(const ConstView& page, const std::vector<Rgba>& source,
                                     std::size_t most, const Native& native, Remarks& remarks);

/// For a page that was read as indices: the source's palette, with the page's samples as they are.
/// Nothing, and a loss, if they are no longer indices into it.
std::optional<Indexed> keep_indices(const ConstView& page, const std::vector<Rgba>& source,
                                    Remarks& remarks);

/// Whether the samples of such an image can be stored as indices.
constexpr bool holds_indices(const Format& format) {
  return format.channels == 1 && format.type == Type::u8;
}

/// The name of that loss.
inline constexpr std::string_view kPaletteLoss = "its palette";

}  // namespace pixfuse::io
