// Letters as strokes, so that a picture's legend is smooth at any size and needs no font file.
#pragma once

#include <string_view>
#include <vector>

namespace pixfuse::cli {

struct Point {
  double x;
  double y;
};

using Stroke = std::vector<Point>;

struct Lettering {
  std::vector<Stroke> strokes;  ///< From the left end of the baseline, with y downwards.
  double width = 0;
};

/// Digits are `height` high. There are small letters, µ and a few signs; capitals become small, and
/// anything else a space.
Lettering letter(std::string_view text, double height);

}  // namespace pixfuse::cli
