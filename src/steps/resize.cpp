#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

std::int64_t side(const Step& step, std::string_view name) {
  return static_cast<std::int64_t>(step.get<double>(name));
}

/// `length * to / from`, rounded half up.
std::int64_t in_proportion(std::int64_t length, std::int64_t to, std::int64_t from) {
  return (2 * length * to + from) / (2 * from);
}

std::int64_t scaled(std::int64_t length, double scale) {
  // The nudge keeps a decimal tie a tie: in binary, 50 * 0.29 falls just short of 14.5.
  return std::llround(static_cast<double>(length) * scale * (1 + 0x1p-50));
}

Size result_size(const Step& step, std::int64_t width, std::int64_t height) {
  if (step.has("size")) return step.get<Size>("size");
  if (step.has("scale")) {
    const double scale = step.get<double>("scale");
    return {scaled(width, scale), scaled(height, scale)};
  }
  if (step.has("short")) {
    const std::int64_t to = side(step, "short");
    const std::int64_t from = std::min(width, height);
    return {width * to / from, height * to / from};
  }
  if (step.has("width") && step.has("height")) return {side(step, "width"), side(step, "height")};

  const bool by_width = step.has("long") ? width >= height : step.has("width");
  const std::int64_t to = side(step, step.has("long") ? "long" : by_width ? "width" : "height");
  const std::int64_t from = by_width ? width : height;
  return {in_proportion(width, to, from), in_proportion(height, to, from)};
}

void check(const Step& step) {
  int ways = step.has("width") || step.has("height") ? 1 : 0;
  for (const char* name : {"size", "scale", "long", "short"}) ways += step.has(name) ? 1 : 0;
  if (ways != 1) {
    step.refuse("resize takes exactly one of: WxH, scale=, width= and/or height=, long=, short=");
  }
  if (!step.has("filter")) step.refuse("resize needs filter=nearest or filter=floor");
}

void lower(const Step& step, Graph& graph) {
  const Format source = graph.output();
  const Size size = result_size(step, source.width, source.height);
  const bool centred = step.get<std::string>("filter") == "nearest";
  const auto axis = [&](std::int64_t from, std::int64_t to) {
    to = std::max<std::int64_t>(to, 1);
    return AxisMap{.size = to, .step = 2 * from, .start = centred ? from : 0, .divisor = 2 * to};
  };
  graph.append(Remap{.x = axis(source.width, size.width),
                     .y = axis(source.height, size.height),
                     .border = {BorderRule::replicate}});
}

}  // namespace

Descriptor resize_step() {
  const ValueType length = whole_number(1, kMaxSide);
  return {
      .name = "resize",
      .summary = "Changes the size by picking pixels",
      .formula =
          "From s samples to d, index x reads (2 x + 1) s / (2 d) with filter=nearest, and "
          "x s / d with filter=floor, rounded down. A computed side rounds half up, but "
          "short= truncates; it is at least 1.",
      .example = "resize scale=2 filter=nearest",
      .parameters =
          {
              {"size", image_size(), "the result's size", Given::bare},
              {"scale", positive_number(kMaxSide), "multiplies both sides"},
              {"width", length, "the result's width; alone, it keeps the aspect"},
              {"height", length, "the result's height; alone, it keeps the aspect"},
              {"long", length, "the result's longer side"},
              {"short", length, "the result's shorter side"},
              {"filter", word({"nearest", "floor"}), "how pixels are picked; must be given"},
          },
      .check = check,
      .lower = lower,
  };
}

}  // namespace pixfuse::steps
