#include "support/random_steps.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "primitives/types.hpp"
#include "steps/channel_layout.hpp"
#include "support/random_cases.hpp"
#include "support/random_formulas.hpp"

namespace pixfuse::test {
namespace {

using Words = std::vector<std::string>;

/// Draws are sequenced by braces or statements, never as a call's arguments, so that a seed gives
/// the same text with every compiler.
class StepWriter {
 public:
  StepWriter(Random& random, const Format& format) : random_(random), format_(format) {}

  std::string any(const Format& input) {
    switch (number(0, 10)) {
      case 10: return formula(input);
      case 0:
      case 1: return point();
      case 2: return arithmetic(input);
      case 3: return resize();
      case 4: return geometry();
      default: return window();
    }
  }

  std::string last() {
    switch (number(0, 5)) {
      case 0: return one_of({"planar", "planar", "convert f16", "convert bf16 | planar"});
      case 1: return one_of({"histogram", "histogram range=0.5,200", "stats", "stats", "count"});
      default: break;
    }
    const std::string measure = one_of(
        {"gradient", "gradient", "smoothed", "smoothed sigma=2 dark=-1", "ratio", "tenengrad",
         "laplacian", "modified-laplacian", "brenner", "vollath", "normalized-variance"});
    const std::string grid = joined({" grid=", up_to(std::min<std::int64_t>(format_.width, 9)), "x",
                                     up_to(std::min<std::int64_t>(format_.height, 5))});
    return "focus " + measure + sometimes(grid);
  }

 private:
  int number(int least, int greatest) { return draw(random_, least, greatest); }
  std::string text(int least, int greatest, double divisor = 1) {
    return concat(number(least, greatest) / divisor);
  }
  std::string up_to(std::int64_t greatest) { return text(1, static_cast<int>(greatest)); }
  std::string one_of(const Words& words) { return pick(random_, words); }
  std::string sometimes(const std::string& words) { return number(0, 2) == 0 ? words : ""; }

  static std::string joined(const Words& words) {
    std::string all;
    for (const std::string& word : words) all += word;
    return all;
  }

  /// In the image's units, from bounds in 255ths of white.
  std::string level(int least, int greatest) {
    return concat(number(least, greatest) * white(format_.type) / 255.0);
  }

  std::string levels(int count) {
    std::string all;
    for (int c = 0; c < count; ++c)
      all += (c == 0 ? "" : ",") + one_of({"0", level(255, 255), level(0, 255)});
    return all;
  }

  std::string fill() { return " fill=" + levels(number(0, 1) == 0 ? 1 : format_.channels); }

  std::string border(bool may_shrink = false) {
    if (number(0, 2) == 0) return "";
    Words rules{"mirror", "symmetric", "replicate", "wrap", "constant" + fill()};
    if (may_shrink) rules.emplace_back("shrink");
    return " border=" + one_of(rules);
  }

  int window_side(int greatest) { return number(1, number(0, 3) == 0 ? greatest : 5); }

  std::string window_size(int greatest) {
    const int width = window_side(greatest);
    return concat(width, 'x', number(0, 1) == 0 ? width : window_side(greatest));
  }

  std::string point() {
    const std::string invert = sometimes(" invert=true");
    switch (number(0, 11)) {
      case 0:
      case 1: return "gray";
      case 2:
      case 3:
        return "threshold " + one_of({level(100, 156), level(100, 156), level(-1, 257)}) + invert;
      case 4: return "threshold otsu" + invert;
      case 5: return "invert";
      case 6:
        return joined({"levels ", level(-9, 120), ",", level(130, 270),
                       sometimes(" gamma=" + text(3, 30, 10))});
      case 7:
      case 8: return "convert " + one_of({"u8", "u16", "f32", "u16 bits=12", "u8 scale=0.7"});
      case 9:
        return "normalize " + one_of({"mean=0.5 std=0.25",
                                      steps::colour_count(format_) == 3 ? "imagenet" : "std=3"});
      case 10: return one_of({"rgb", "flatten", "flatten " + levels(1)});
      default: break;
    }
    std::string step = "channels ";
    for (int left = number(1, 4); left > 0; --left)
      step += text(0, format_.channels - 1) + (left > 1 ? "," : "");
    return step;
  }

  std::string image_operand(const Format& input) {
    Words operands{"(" + window() + ")", "(gray | box 3)", "(flip horizontal)",
                   "(translate 3,-2 | invert)"};
    if (format_.width == input.width && format_.height == input.height) {
      operands.emplace_back("$gray");
      if (steps::colour_count(format_) == steps::colour_count(input))
        operands.insert(operands.end(), {"$like", "$real"});
    }
    return one_of(operands);
  }

  std::string formula(const Format& input) {
    const bool has_size = format_.width == input.width && format_.height == input.height;
    return random_expr(random_, format_, has_size ? Words{"$gray", "$real"} : Words{});
  }

  std::string arithmetic(const Format& input) {
    const std::string image = image_operand(input);
    switch (number(0, 6)) {
      case 0: return "mask " + image;
      case 1:
        return "flatfield " + image +
               sometimes(" dark=" + one_of({level(0, 20), image_operand(input)}));
      default:
        return joined(
            {one_of({"add ", "subtract ", "absdiff ", "multiply ", "divide "}),
             one_of({image, image, text(0, 30, 10), levels(steps::colour_count(format_))}),
             sometimes(" scale=" + one_of({"0.5", "3", "0.004", level(255, 255)}))});
    }
  }

  std::string convolve() {
    const int width = window_side(11);
    const int height = window_side(11);
    const int magnitude = pick(random_, std::vector{2, 9, 9, 127, 300, 70000});
    const int least = pick(random_, std::vector{0, -magnitude / 3, -magnitude});
    const double scale = pick(random_, std::vector{1.0, 1.0, -1.0, 0.37});
    return joined({"convolve ", random_kernel(random_, width, height, least, magnitude),
                   sometimes(concat(" divisor=", number(1, magnitude * width * height) * scale)),
                   sometimes(" offset=" +
                             (format_.type == Type::u8 ? text(-100, 300, 2) : level(-50, 150)))});
  }

  std::string gaussian() {
    const std::string sigma = " " + text(1, 30, 10);
    const int width = window_side(21) | 1;
    const std::string size =
        concat(" size=", width, 'x', pick(random_, std::vector{width, width, 3}));
    return "gaussian" + one_of({sigma, size, sigma + size});
  }

  std::string window() {
    switch (number(0, 11)) {
      case 0: return joined({convolve(), border()});
      case 1:
      case 2: return joined({gaussian(), border()});
      case 3:
      case 4: return joined({"box ", window_size(24), border(true)});
      case 5:
        return joined(
            {"sharpen ", text(3, 20, 10), sometimes(" amount=" + text(-5, 30, 10)), border()});
      case 6: return joined({one_of({"sobel", "sobel x", "sobel y", "laplacian"}), border()});
      case 7: return joined({"median ", window_size(9), border()});
      case 8:
        if (number(0, 1) == 0)
          return joined({"sauvola ", window_size(24), sometimes(" k=0.05"), border()});
        return joined(
            {"adaptive ", window_size(24), sometimes(" offset=" + level(-9, 9)), border(true)});
      default:
        return joined(
            {one_of({"erode ", "dilate ", "open ", "close "}),
             one_of({window_size(9), window_size(9), concat(window_side(11), " shape=disk")}),
             border(true)});
    }
  }

  std::string resize() {
    const std::string size = joined({up_to(400), "x", up_to(90)});
    Words ways{size,
               size,
               "scale=0.5",
               "scale=0.9",
               "long=" + up_to(90),
               size + " fit=inside",
               size + " fit=pad" + fill()};
    const auto [shorter, longer] = std::minmax(format_.width, format_.height);
    if (longer < 4 * shorter) ways.push_back(size + " fit=cover");
    if (format_.width * format_.height < 10'000) ways.insert(ways.end(), {"scale=2", "scale=1.7"});
    return joined({"resize ", one_of(ways),
                   one_of({"", "", " filter=cubic", " filter=lanczos", " filter=area",
                           " antialias=false", " filter=nearest", " filter=floor"})});
  }

  std::string shift(std::int64_t side) {
    const int most = pick(random_, std::vector{3, 20, static_cast<int>(side) + 2});
    return text(-most, most);
  }

  std::string crop() {
    if (number(0, 1) == 0)
      return joined({"crop ", up_to(format_.width + 5), "x", up_to(format_.height + 5)});
    const int x = number(0, static_cast<int>(format_.width) / 2);
    const int y = number(0, static_cast<int>(format_.height) / 2);
    return joined({"crop ", up_to(format_.width - x), "x", up_to(format_.height - y),
                   concat(" at=", x, ',', y)});
  }

  /// The diagonal outweighs the rest, so that there is an inverse.
  std::string matrix() {
    return joined({text(50, 200, 100), ",", text(-40, 40, 100), ",", text(-200, 200, 10), ",",
                   text(-40, 40, 100), ",", text(50, 200, 100), ",", text(-200, 200, 10)});
  }

  std::string warp() {
    const std::string size = sometimes(joined({" size=", up_to(300), "x", up_to(90)}));
    const bool may_expand = format_.width + format_.height < 300;
    switch (number(0, 3)) {
      case 0: return "rotate " + one_of({"90", "180", "-90"});
      case 1:
        return joined(
            {"rotate ", text(-3600, 3600, 10), sometimes(may_expand ? " expand=true" : "")});
      case 2: return "affine " + matrix() + size;
      default:
        return joined({"perspective ", matrix(), ",", text(-30, 30, 1e4), ",", text(-30, 30, 1e4),
                       ",1", size});
    }
  }

  std::string geometry() {
    switch (number(0, 7)) {
      case 0:
      case 1:
        return joined({"translate ", shift(format_.width), sometimes(".25"), ",",
                       shift(format_.height), border()});
      case 2: return crop();
      case 3:
        return joined(
            {"pad ", text(0, 20), ",", text(0, 9), ",", text(0, 20), ",", text(0, 9), border()});
      case 4: return one_of({"flip horizontal", "flip vertical"});
      default: return joined({warp(), sometimes(" filter=nearest"), border()});
    }
  }

  Random& random_;
  Format format_;
};

}  // namespace

std::string random_step(Random& random, const Format& format, const Format& input) {
  return StepWriter(random, format).any(input);
}

std::string random_last_step(Random& random, const Format& format) {
  return StepWriter(random, format).last();
}

}  // namespace pixfuse::test
