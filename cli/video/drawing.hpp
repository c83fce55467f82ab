// Draws on an RGB image of `u8`. Whatever lies outside it is clipped.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "pixfuse/view.hpp"
#include "video/font.hpp"

namespace pixfuse::cli {

using Colour = std::array<std::uint8_t, 3>;

inline constexpr int kTextScale = 2;
inline constexpr int kColumnWidth = (kGlyphWidth + 1) * kTextScale;
inline constexpr int kLineHeight = (kGlyphHeight + 2) * kTextScale;

void fill(const View& canvas, const Region& box, Colour colour);

/// One line, with its top left corner at (x, y).
void draw_text(const View& canvas, std::int64_t x, std::int64_t y, std::string_view text,
               Colour colour);

}  // namespace pixfuse::cli
