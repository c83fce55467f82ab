#include "video/drawing.hpp"

#include <algorithm>
#include <cstring>

namespace pixfuse::cli {

void fill(const View& canvas, const Region& box, Colour colour) {
  const std::int64_t left = std::max<std::int64_t>(box.x, 0);
  const std::int64_t top = std::max<std::int64_t>(box.y, 0);
  const std::int64_t right = std::min(box.x + box.width, canvas.format().width);
  const std::int64_t bottom = std::min(box.y + box.height, canvas.format().height);
  if (left >= right || top >= bottom) return;
  std::byte* first = canvas.row(top);
  for (std::int64_t x = left; x < right; ++x) std::memcpy(first + 3 * x, colour.data(), 3);
  for (std::int64_t y = top + 1; y < bottom; ++y) {
    std::memcpy(canvas.row(y) + 3 * left, first + 3 * left, 3 * (right - left));
  }
}

void draw_text(const View& canvas, std::int64_t x, std::int64_t y, std::string_view text,
               Colour colour) {
  for (; !text.empty() && x < canvas.format().width; text.remove_prefix(1), x += kColumnWidth) {
    for (int row = 0; row < kGlyphHeight; ++row) {
      for (int column = 0; column < kGlyphWidth; ++column) {
        if (!is_inked(text.front(), column, row)) continue;
        fill(canvas, {x + column * kTextScale, y + (row + 1) * kTextScale, kTextScale, kTextScale},
             colour);
      }
    }
  }
}

}  // namespace pixfuse::cli
