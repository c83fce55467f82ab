// The steps that change which channels there are, or how they lie.
#include <algorithm>

#include "primitives/expr.hpp"
#include "steps/meaning.hpp"
#include "steps/points/flatten.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void append_flattened(Graph& graph, const Pixel& colour) {
  const Format result = without_alpha(graph.output());
  const auto opaque = static_cast<float>(white(result.type));
  PerChannel behind{};
  std::ranges::copy(colour, behind.begin());
  const Expr alpha = Expr::channel(result.channels);
  // Alpha 0 hides even a colour that is NaN or infinite.
  const Expr shown = result.type == Type::f32 ? select(alpha, Expr::sample(0) * alpha, 0)
                                              : Expr::sample(0) * alpha;
  graph.append(for_each_channel((shown + behind * (opaque - alpha)) / opaque, result.channels,
                                Effect::averaged),
               result);
}

void lower_rgb(const Step& step, Graph& graph) {
  need_rgb(step, graph.output());
  append_flattened_on_white(step, graph);
  const Format format = graph.output();
  Pick pick;
  if (colour_count(format) >= 3) pick = {{place_of(0, format), 1, place_of(2, format)}};
  graph.set_result(
      add_pick(graph, graph.result(), pick, {format.width, format.height, 3, format.type}));
}

void lower_channels(const Step& step, Graph& graph) {
  const Format source = graph.output();
  Format result{source.width, source.height, 0, source.type};
  Pick pick;
  for (const double index : step.get<Numbers>("indices")) {
    if (index >= source.channels) {
      step.refuse_value("indices", "there is no channel ", index, " in the image here, which is ",
                        to_string(source), "; channels count from 0");
    }
    pick.from[result.channels++] = static_cast<int>(index);
  }
  result.alpha = source.alpha && result.channels % 2 == 0 &&
                 pick.from[result.channels - 1] == colour_count(source);
  graph.set_result(add_pick(graph, graph.result(), pick, result));
}

void lower_flatten(const Step& step, Graph& graph) {
  if (!graph.output().alpha) return;
  append_flattened(graph, pixel_of(step, "colour", without_alpha(graph.output())));
}

}  // namespace

void append_flattened_on_white(const Step& step, Graph& graph) {
  if (!graph.output().alpha) return;
  const double level = needed_white(step, graph.output(), "first put 'flatten VALUE'");
  append_flattened(graph, {level, level, level});
}

Descriptor rgb_step() {
  return {
      .name = "rgb",
      .summary = "Three channels in RGB order, from any image",
      .formula =
          "Gray is repeated, and BGR is reordered. An image with alpha is laid over white, as by "
          "flatten; to drop alpha instead, use channels 0,1,2. A second or fourth channel that is "
          "not alpha is dropped.",
      .example = "rgb",
      .picks_channels = true,
      .lower = lower_rgb,
  };
}

Descriptor channels_step() {
  return {
      .name = "channels",
      .summary = "Picks, repeats or reorders channels",
      .formula =
          "Channel i of the result is channel INDICES[i] of the image, as it lies in memory. The "
          "result counts as RGB. Alpha stays alpha if it is the last of two or four.",
      .example = "rgb | channels 2,1,0",
      .parameters = {{"indices",
                      list("one to four of 0, 1, 2 and 3", {1, 2, 3, 4}, whole_number(0, 3)),
                      "as in 2,1,0", Given::bare_always}},
      .picks_channels = true,
      .lower = lower_channels,
  };
}

Descriptor flatten_step() {
  return {
      .name = "flatten",
      .summary = "Lays an image with alpha over a colour",
      .formula =
          "(v * alpha + COLOUR * (max - alpha)) / max, in single precision. The result has no "
          "alpha. An image without alpha passes through.",
      .example = "flatten black",
      .parameters = {{"colour", colour(), "what shows through", Given::bare, "#ffffff"}},
      .lower = lower_flatten,
  };
}

Descriptor planar_step() {
  return {
      .name = "planar",
      .summary = "Stores the result channel by channel, as (C, H, W)",
      .formula =
          "All rows of one channel come before those of the next. It must be the last step, but "
          "for output.",
      .example = "convert f16 | planar",
      .role = Role::layout,
      .lower = [](const Step&, Graph& graph) { graph.append(Replane{}); },
  };
}

}  // namespace pixfuse::steps
