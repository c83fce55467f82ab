// A bitmap font, so that the window needs no font library, and no font on the machine.
#pragma once

namespace pixfuse::cli {

inline constexpr int kGlyphWidth = 5;
inline constexpr int kGlyphHeight = 8;

bool is_inked(char character, int x, int y);

}  // namespace pixfuse::cli
