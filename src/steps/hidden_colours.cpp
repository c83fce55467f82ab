#include "steps/hidden_colours.hpp"

#include <algorithm>

#include "primitives/idioms.hpp"
#include "steps/channel_layout.hpp"

namespace pixfuse::steps {

NodeId add_filled_hidden(Graph& graph, NodeId image, double value) {
  const Format format = graph[image].format;
  if (!format.alpha) return image;
  HiddenFill fill;
  std::fill_n(fill.colour.begin(), colour_count(format), static_cast<float>(value));
  return graph.add(program_of(fill, format.channels), {image}, format);
}

Border with_filled_hidden(Border border, const Format& format, double value) {
  const int colours = colour_count(format);
  if (format.alpha && border.rule == BorderRule::constant && scalar::hides(border.fill[colours])) {
    std::fill_n(border.fill.begin(), colours, value);
    border.fill[colours] = 0;
  }
  return border;
}

}  // namespace pixfuse::steps
