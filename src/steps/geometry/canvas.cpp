// The steps that cut, extend or mirror the canvas, and change no pixel.
#include <cmath>

#include "steps/geometry/placing.hpp"
#include "steps/missing_samples.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower_crop(const Step& step, Graph& graph) {
  const auto& size = step.get<Size>("size");
  if (!step.has("at")) return append_centred(graph, size, empty_pixel(graph.output()));
  const std::int64_t x = std::llround(step.get<Numbers>("at")[0]);
  const std::int64_t y = std::llround(step.get<Numbers>("at")[1]);
  const Format format = graph.output();
  if (x + size.width > format.width || y + size.height > format.height) {
    step.refuse_value("at", "a crop of ", to_text(size), " at ", x, ',', y,
                      " does not fit the image here, which is ", format.width, 'x', format.height,
                      "; move or shrink it, or pad the image first");
  }
  append_part(graph, size, x, y, {BorderRule::constant});
}

void lower_pad(const Step& step, Graph& graph) {
  const auto& margins = step.get<Numbers>("margins");
  const auto margin = [&](std::size_t side) {
    return std::llround(margins[side % margins.size()]);
  };
  const Format format = graph.output();
  const Size size{margin(0) + format.width + margin(2), margin(1) + format.height + margin(3)};
  append_part(graph, size, -margin(0), -margin(1), border_of(step, format));
}

void lower_flip(const Step& step, Graph& graph) {
  const Format format = graph.output();
  Remap remap{{format.width}, {format.height}, {BorderRule::constant}};
  AxisMap& axis = step.get<std::string>("direction") == "horizontal" ? remap.x : remap.y;
  axis.step = -1;
  axis.start = axis.size - 1;
  graph.append(remap);
}

}  // namespace

Descriptor crop_step() {
  return {
      .name = "crop",
      .summary = "Cuts out a rectangle",
      .formula =
          "Centred unless placed: the margin before it rounds half to even. A centred crop that is "
          "larger than the image adds zeros, the odd one right or below.",
      .example = "crop 48x32",
      .parameters =
          {
              {"size", sides(kMaxSide), "the result's size", Given::bare_always},
              {"at", list("two whole numbers from 0, X,Y", {2}, whole_number(0, kMaxSide)),
               "the top left pixel; the crop must then fit"},
          },
      .lower = lower_crop,
  };
}

Descriptor pad_step() {
  const ValueType margins =
      list("whole numbers from 0: N, X,Y or L,T,R,B", {1, 2, 4}, whole_number(0, kMaxSide));
  return {
      .name = "pad",
      .summary = "Adds margins",
      .formula = "The result at (x, y) is the source, or its border, at (x - L, y - T).",
      .example = "pad 8 border=mirror",
      .parameters =
          with_border({{"margins", margins, "left, top, right and bottom", Given::bare_always}},
                      BorderRule::constant),
      .check = check_border,
      .lower = lower_pad,
  };
}

Descriptor flip_step() {
  return {
      .name = "flip",
      .summary = "Mirrors the image",
      .formula = "horizontal swaps left and right; vertical swaps top and bottom.",
      .example = "flip horizontal",
      .parameters = {{"direction", word({"horizontal", "vertical"}), "the way that pixels move",
                      Given::bare_always}},
      .lower = lower_flip,
  };
}

}  // namespace pixfuse::steps
