#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "drawing/lettering.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse::cli {

using Colour = std::array<std::uint8_t, 3>;

/// Draws on an RGB image of `u8`, with smooth edges. Whatever falls outside it is left out.
class Canvas {
 public:
  // Of a character that `type` draws.
  static constexpr int kColumnWidth = 12;
  static constexpr int kLineHeight = 22;

  explicit Canvas(const View& view) : view_(view) {}

  [[nodiscard]] std::int64_t width() const { return view_.format().width; }
  /// The box must lie inside.
  [[nodiscard]] View part(const Region& box) const;

  void fill(const Region& box, Colour colour, double opacity = 1) const;
  /// Diagonal lines, which meet those of neighbouring boxes.
  void hatch(const Region& box, Colour colour, double opacity) const;

  /// `at` is on the text's middle line, and `anchor` of the way along it.
  void write(std::string_view text, Point at, double anchor, double height, Colour colour) const;
  /// One line in columns, as a terminal shows it, from its top left corner. Unlike `write`, it is
  /// quick enough for every frame of a clip.
  void type(std::string_view text, std::int64_t x, std::int64_t y, Colour colour) const;

 private:
  void blend(std::int64_t x, std::int64_t y, Colour colour, double opacity) const;

  View view_;
};

}  // namespace pixfuse::cli
