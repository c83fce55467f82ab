#include "drawing/lettering.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>

namespace pixfuse::cli {
namespace {

constexpr double kDigitHeight = 14;
constexpr double kGap = 3.4;

/// With y upwards: small letters reach 10, and tails -4. A path is made of
///
///   M x y                     start a stroke at a point
///   L x y                     go on to a point
///   A x y rx ry from to       go on along an ellipse, with angles in degrees
///   O x y rx ry from to       start a stroke with such an arc
struct Glyph {
  std::string_view character;
  double width;
  const char* path;
};

constexpr Glyph kUnknown{"", 8, "M 0 0 L 8 0 L 8 14 L 0 14 L 0 0"};
constexpr Glyph kGlyphs[] = {
    {" ", 4, ""},
    {"\t", 4, ""},
    {"0", 8, "O 4 8.6 4 5.4 0 180 A 4 5.4 4 5.4 180 360 L 8 8.6"},
    {"1", 8, "M 1.2 11.4 L 5 14 L 5 0"},
    {"2", 8, "O 4 10.2 3.8 3.8 170 -38 L 0 0 L 8 0"},
    {"3", 8, "O 3.9 10.7 3.6 3.3 160 -90 A 3.9 3.7 4.1 3.7 90 -165"},
    {"4", 8, "M 6.3 0 L 6.3 14 L -0.3 4 L 8.5 4"},
    {"5", 8, "M 7.3 14 L 1.4 14 A 3.8 4.5 4.2 4.5 138 -155"},
    {"6", 8, "O 4 4.4 4 4.4 180 540 A 4.6 7.5 4.6 6.5 180 52"},
    {"7", 8, "M 0 14 L 8 14 L 2.6 0"},
    {"8", 8, "O 4 10.8 3.5 3.2 -90 270 A 4 3.8 4 3.8 90 450"},
    {"9", 8, "O 4 9.6 4 4.4 0 360 A 3.4 6.5 4.6 6.5 0 -128"},
    {"A", 11, "M 0 0 L 5.5 14 L 11 0 M 1.8 4.3 L 9.2 4.3"},
    {"B", 9, "M 0 7.5 A 5 10.75 3.3 3.25 -90 90 L 0 14 L 0 0 A 5.2 3.75 3.8 3.75 -90 90"},
    {"C", 10.5, "O 6 7 6 7 42 318"},
    {"D", 10, "M 0 0 L 0 14 A 3.8 7 6.2 7 90 -90 L 0 0"},
    {"E", 8, "M 8 14 L 0 14 L 0 0 L 8 0 M 0 7.3 L 7.2 7.3"},
    {"F", 7.6, "M 7.6 14 L 0 14 L 0 0 M 0 7.3 L 6.8 7.3"},
    {"G", 11.4, "O 6 7 6 7 42 330 L 11.2 6.5 L 6.6 6.5"},
    {"H", 9.6, "M 0 14 L 0 0 M 9.6 14 L 9.6 0 M 0 7.3 L 9.6 7.3"},
    {"I", 4, "M 2 14 L 2 0 M 0 14 L 4 14 M 0 0 L 4 0"},
    {"J", 6.4, "M 6.4 14 A 3.2 3.4 3.2 3.4 0 -170"},
    {"K", 9, "M 0 14 L 0 0 M 8.6 14 L 0 5 M 3.1 8.2 L 9 0"},
    {"L", 7.6, "M 0 14 L 0 0 L 7.6 0"},
    {"M", 12, "M 0 0 L 0 14 L 6 2 L 12 14 L 12 0"},
    {"N", 9.6, "M 0 0 L 0 14 L 9.6 0 L 9.6 14"},
    {"O", 12, "O 6 7 6 7 0 360"},
    {"P", 8.8, "M 0 0 L 0 14 A 4.8 10 4 4 90 -90 L 0 6"},
    {"Q", 12, "O 6 7 6 7 0 360 M 7 3.5 L 12 -1.2"},
    {"R", 9, "M 0 0 L 0 14 A 4.8 10.2 3.8 3.8 90 -90 L 0 6.4 M 4.8 6.4 L 9 0"},
    {"S", 9, "O 4.5 10.55 4.2 3.45 22 255 A 4.5 3.55 4.5 3.55 75 -160"},
    {"T", 10, "M 0 14 L 10 14 M 5 14 L 5 0"},
    {"U", 9.6, "M 0 14 A 4.8 4.8 4.8 4.8 180 360 L 9.6 14"},
    {"V", 10.4, "M 0 14 L 5.2 0 L 10.4 14"},
    {"W", 15, "M 0 14 L 3.7 0 L 7.5 14 L 11.3 0 L 15 14"},
    {"X", 9.6, "M 0 14 L 9.6 0 M 9.6 14 L 0 0"},
    {"Y", 10, "M 0 14 L 5 6 L 10 14 M 5 6 L 5 0"},
    {"Z", 9, "M 0.2 14 L 9 14 L 0 0 L 9 0"},
    {"Å", 11, "M 0 0 L 5.5 14 L 11 0 M 1.8 4.3 L 9.2 4.3 O 5.5 16 1.8 1.8 0 360"},
    {"a", 8.2, "O 4.1 5 4.1 5 0 360 M 8.2 10 L 8.2 0"},
    {"b", 8.2, "O 4.1 5 4.1 5 0 360 M 0 14.5 L 0 0"},
    {"c", 7.4, "O 4.3 5 4.3 5 44 316"},
    {"d", 8.2, "O 4.1 5 4.1 5 0 360 M 8.2 14.5 L 8.2 0"},
    {"e", 8.2, "M 0 5.2 A 4.1 5 4.1 5 2 322"},
    {"f", 4.8, "O 4.4 11.9 2.6 2.6 75 180 L 1.8 0 M -0.3 10 L 4.8 10"},
    {"g", 8.2, "O 4.1 5.2 4.1 4.8 0 360 M 8.2 10 A 4.2 -0.4 4 3.8 0 -152"},
    {"h", 7.4, "M 0 14.5 L 0 0 O 3.7 6.3 3.7 3.7 180 0 L 7.4 0"},
    {"i", 0.6, "M 0.3 10 L 0.3 0 M 0.3 13.6 L 0.3 14"},
    {"j", 2, "M 1.7 10 A -0.3 -2 2 2 0 -100 M 1.7 13.6 L 1.7 14"},
    {"k", 6.8, "M 0 14.5 L 0 0 M 6.3 10 L 0 3.8 M 2.3 6 L 6.8 0"},
    {"l", 2.4, "M 0.3 14.5 A 2.3 2 2 2 180 285"},
    {"m", 12.4, "M 0 10 L 0 0 O 3.1 6.8 3.1 3.2 180 0 L 6.2 0 O 9.3 6.8 3.1 3.2 180 0 L 12.4 0"},
    {"n", 7.4, "M 0 10 L 0 0 O 3.7 6.3 3.7 3.7 180 0 L 7.4 0"},
    {"o", 8.6, "O 4.3 5 4.3 5 0 360"},
    {"p", 8.2, "O 4.1 5 4.1 5 0 360 M 0 10 L 0 -4"},
    {"q", 8.2, "O 4.1 5 4.1 5 0 360 M 8.2 10 L 8.2 -4"},
    {"r", 4.2, "M 0 10 L 0 0 O 4 5.8 4 4.2 180 82"},
    {"s", 6.8, "O 3.4 7.55 3.2 2.45 25 255 A 3.4 2.55 3.4 2.55 75 -158"},
    {"t", 4.8, "M 1.8 13 A 4 2.2 2.2 2.2 180 290 M -0.3 10 L 4.8 10"},
    {"u", 7.4, "M 0 10 A 3.7 3.7 3.7 3.7 180 360 M 7.4 10 L 7.4 0"},
    {"v", 7.6, "M 0 10 L 3.8 0 L 7.6 10"},
    {"w", 11.6, "M -0.2 10 L 2.8 0 L 5.8 10 L 8.8 0 L 11.8 10"},
    {"x", 7, "M 0 10 L 7 0 M 7 10 L 0 0"},
    {"y", 7.6, "M 0 10 L 3.9 0 M 7.6 10 L 2.8 -3 L 1.9 -3.9 L 0.6 -4"},
    {"z", 7, "M 0.2 10 L 7 10 L 0 0 L 7 0"},
    {"µ", 7.4, "M 0 10 L 0 -4 O 3.7 3.7 3.7 3.7 180 360 M 7.4 10 L 7.4 0"},
    {"μ", 7.4, "M 0 10 L 0 -4 O 3.7 3.7 3.7 3.7 180 360 M 7.4 10 L 7.4 0"},
    {".", 0.8, "O 0.4 0.3 0.3 0.3 0 360"},
    {",", 1, "M 0.8 0.6 L 0 -2.4"},
    {"-", 7, "M 0 6.5 L 7 6.5"},
    {"+", 8, "M 0 6.5 L 8 6.5 M 4 2.5 L 4 10.5"},
    {"=", 8, "M 0 8.5 L 8 8.5 M 0 4 L 8 4"},
    {"≤", 7.5, "M 7.5 11.5 L 0 7.8 L 7.5 4.1 M 0 0.6 L 7.5 0.6"},
    {"≥", 7.5, "M 0 11.5 L 7.5 7.8 L 0 4.1 M 0 0.6 L 7.5 0.6"},
    {"(", 2.8, "O 7 5.5 7 10.8 124 236"},
    {")", 2.8, "O -4.2 5.5 7 10.8 56 -56"},
    {"!", 0.8, "M 0.4 14 L 0.4 4.4 O 0.4 0.3 0.3 0.3 0 360"},
    {"\"", 4, "M 0 14.5 L 0 10.5 M 4 14.5 L 4 10.5"},
    {"#", 9, "M 1.5 0 L 3.5 14 M 5.5 0 L 7.5 14 M 0.5 9.7 L 9 9.7 M 0 4.3 L 8.5 4.3"},
    {"$", 8, "O 4 9.9 3.8 2.8 22 255 A 4 4.1 4 2.9 75 -160 M 4 15 L 4 -1"},
    {"%", 11, "O 2.3 11.2 2.3 2.8 0 360 O 8.7 2.8 2.3 2.8 0 360 M 10 14 L 1 0"},
    {"&", 10, "M 10 0 A 4.4 11.2 2.8 2.8 215 -50 A 3.9 3.5 3.9 3.5 125 310 L 9.6 6"},
    {"'", 0.8, "M 0.4 14.5 L 0.4 10.5"},
    {"*", 7, "M 3.5 13 L 3.5 5 M 0 11 L 7 7 M 0 7 L 7 11"},
    {"/", 6.5, "M 0 -1 L 6.5 14.5"},
    {":", 0.8, "O 0.4 0.3 0.3 0.3 0 360 O 0.4 9 0.3 0.3 0 360"},
    {";", 1, "M 0.8 0.6 L 0 -2.4 O 0.7 9 0.3 0.3 0 360"},
    {"<", 7.5, "M 7.5 10.5 L 0 6.5 L 7.5 2.5"},
    {">", 7.5, "M 0 10.5 L 7.5 6.5 L 0 2.5"},
    {"@", 12, "O 6.4 6.5 2.6 3 0 360 M 9 9.5 A 10.5 5 1.5 1.6 180 360 A 6 6.5 6 7.5 0 300"},
    {"[", 3.5, "M 3.5 14.5 L 0 14.5 L 0 -3 L 3.5 -3"},
    {"\\", 6.5, "M 0 14.5 L 6.5 -1"},
    {"]", 3.5, "M 0 14.5 L 3.5 14.5 L 3.5 -3 L 0 -3"},
    {"^", 8, "M 0 8.5 L 4 14 L 8 8.5"},
    {"_", 8, "M 0 -2.2 L 8 -2.2"},
    {"`", 2.5, "M 0 14.5 L 2.5 11.5"},
    {"{", 5, "M 5 14.5 L 2.5 13.5 L 2.5 7.3 L 0 5.8 L 2.5 4.3 L 2.5 -2 L 5 -3"},
    {"|", 0.6, "M 0.3 15 L 0.3 -3.5"},
    {"}", 5, "M 0 14.5 L 2.5 13.5 L 2.5 7.3 L 5 5.8 L 2.5 4.3 L 2.5 -2 L 0 -3"},
    {"~", 8, "O 2 6.3 2 1.4 170 10 A 6 6.7 2 1.4 190 350"},
    {"°", 5, "O 2.5 11.5 2.5 2.5 0 360"},
    {"−", 8, "M 0 6.5 L 8 6.5"},
    {"?", 6.6, "O 3.3 10.9 3.3 3.1 165 -50 L 3.3 6.2 L 3.3 4.4 O 3.3 0.3 0.3 0.3 0 360"},
};

void trace(const Glyph& glyph, double left, double scale, std::vector<Stroke>& strokes) {
  const auto add = [&](double x, double y) {
    strokes.back().push_back({left + x * scale, -y * scale});
  };
  std::istringstream path(glyph.path);
  char command = 0;
  for (double x = 0, y = 0; path >> command >> x >> y;) {
    if (command == 'M' || command == 'O') strokes.emplace_back();
    if (command == 'M' || command == 'L') {
      add(x, y);
      continue;
    }
    double rx = 0, ry = 0, from = 0, to = 0;
    path >> rx >> ry >> from >> to;
    const int pieces = static_cast<int>(std::abs(to - from) / 10) + 1;
    for (int i = 0; i <= pieces; ++i) {
      const double angle = (from + (to - from) * i / pieces) * std::numbers::pi / 180;
      add(x + rx * std::cos(angle), y + ry * std::sin(angle));
    }
  }
}

}  // namespace

std::string_view first_character(std::string_view text) {
  std::size_t length = 1;
  while (length < std::min<std::size_t>(text.size(), 4) && (text[length] & 0xC0) == 0x80) ++length;
  return text.substr(0, length);
}

Lettering letter(std::string_view text, double height) {
  const double scale = height / kDigitHeight;
  Lettering lettering;
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    const Glyph* found = std::ranges::find(kGlyphs, character, &Glyph::character);
    const Glyph& glyph = found == std::end(kGlyphs) ? kUnknown : *found;
    trace(glyph, lettering.width, scale, lettering.strokes);
    text.remove_prefix(character.size());
    lettering.width += (glyph.width + (text.empty() ? 0 : kGap)) * scale;
  }
  return lettering;
}

}  // namespace pixfuse::cli
