// An RGB picture to draw on, with smooth edges. Whatever falls outside it is left out.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "focus/lettering.hpp"
#include "pixfuse/image.hpp"

namespace pixfuse::cli {

using Colour = std::array<double, 3>;  ///< From 0 to 255.

class Sheet {
 public:
  /// It starts white.
  Sheet(std::int64_t width, std::int64_t height);

  /// An RGB `u8` picture, which must fit.
  void paste(const ConstView& picture, std::int64_t x, std::int64_t y);
  void fill(const Region& box, const Colour& colour, double opacity = 1);
  /// Diagonal lines, which meet those of neighbouring boxes.
  void hatch(const Region& box, const Colour& colour, double opacity);
  /// With round ends.
  void stroke(std::span<const Stroke> strokes, Point origin, double width, const Colour& colour);
  /// `at` is on the text's middle line, and `anchor` of the way along it.
  void write(std::string_view text, Point at, double anchor, double height, const Colour& colour);

  [[nodiscard]] Image finish() && { return std::move(image_); }

 private:
  void blend(std::int64_t x, std::int64_t y, const Colour& colour, double opacity);

  Image image_;
  View view_;
};

}  // namespace pixfuse::cli
