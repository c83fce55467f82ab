// Letters as strokes, so that text is smooth at any size, and needs no font library or file.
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

/// Digits and capitals are `height` high. There is ASCII, and a few signs of units such as µ. Any
/// other character is a box.
Lettering letter(std::string_view text, double height);

/// With all its bytes, if the text is UTF-8.
std::string_view first_character(std::string_view text);

}  // namespace pixfuse::cli
